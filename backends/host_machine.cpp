#include "host_machine.hpp"

#include "model/failure.hpp"

#include <chrono>
#include <thread>

// CMakeLists.txt writes the two included lists.

namespace bench::backends {
#include "backend_declarations.inc"
}

namespace bench::detail {
namespace {

/// Stands for a GPU backend in a build without CUDA, so that the same command lines are accepted.
class absent_backend final : public backend {
 public:
  explicit absent_backend(const char* name) : name_{name} {}
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.breakdown = t.counters = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& /*work*/) override { refuse_without_cuda(); }

 private:
  const char* name_;
};

}  // namespace

void refuse_without_cuda() {
  throw failure{failure_cause::no_device,
                "no GPU can be used: this libbench was built without the CUDA toolkit"};
}

std::vector<builtin_backend> host_machine::backends() {
  static const auto* const all = new std::vector<builtin_backend>{
#include "backend_entries.inc"
  };
  return *all;
}

seconds host_machine::now() { return std::chrono::steady_clock::now().time_since_epoch(); }

void host_machine::sleep(seconds time) { std::this_thread::sleep_for(time); }

}  // namespace bench::detail
