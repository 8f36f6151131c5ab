#include "harness.hpp"

#include "platform/machine.hpp"

#include <bench/measure.hpp>

#include <cstdio>
#include <cstdlib>

using namespace bench::detail;

void skip_test(const std::string& why) {
  std::puts(why.c_str());
  std::exit(77);
}

void require_gpu() {
  try {
    this_machine().devices();
  } catch (const bench::error& e) {
    skip_test(e.what());
  }
}

bench::result measured(const std::string& backend,
                       const std::function<void(bench::state&)>& function,
                       const bench::settings& how) {
  require_gpu();
  const auto results = bench::measure_case(function, backend, how);
  REQUIRE(results.size() == 1);
  INFO(backend << ": " << results[0].message.value_or(""));
  REQUIRE(results[0].status == bench::status::ok);
  for (const auto& w : results[0].warnings) UNSCOPED_INFO(w.code);
  return results[0];
}
