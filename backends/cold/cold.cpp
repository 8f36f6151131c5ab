#include <bench/event_sampler.hpp>

namespace bench::backends {
namespace {

/// Times one call between two events, after flushing L2.
class cold final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "cold"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.flushed = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<event_sampler>(work, traits());
  }
};

}  // namespace

std::unique_ptr<backend> make_cold() { return std::make_unique<cold>(); }

}  // namespace bench::backends
