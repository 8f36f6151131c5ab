#include "harness.hpp"

#include "plan/backends.hpp"
#include "schedule/job.hpp"
#include "support/collector.hpp"

#include <cstdio>
#include <cstdlib>

using namespace bench::detail;

void require_gpu() {
  try {
    this_machine().prepare({true, true, true});
    this_machine().devices();
  } catch (const bench::error& e) {
    std::puts(e.what());
    std::exit(77);
  }
}

bench::result measured(const std::string& backend, std::function<void(bench::state&)> function,
                       const bench::settings& how) {
  require_gpu();
  collector seen;
  const job j{
      "test", {}, std::move(function), how, {}, 0, {&find_backend(this_machine(), backend)}};
  run_job(this_machine(), j, seen);
  REQUIRE(seen.results.size() == 1);
  INFO(backend << ": " << seen.results[0].message.value_or(""));
  REQUIRE(seen.results[0].status == bench::status::ok);
  return seen.results[0];
}
