#include <bench/event_sampler.hpp>

namespace bench::backends {
namespace {

/// Times a batch of back-to-back calls between two events.
class hot final : public backend {
 public:
  [[nodiscard]] std::string name() const override { return "hot"; }
  [[nodiscard]] backend_traits traits() const override {
    backend_traits t;
    t.batched = true;
    return t;
  }
  std::unique_ptr<sampler> open(workload& work) override {
    return std::make_unique<event_sampler>(work, traits());
  }
};

}  // namespace

std::unique_ptr<backend> make_hot() { return std::make_unique<hot>(); }

}  // namespace bench::backends
