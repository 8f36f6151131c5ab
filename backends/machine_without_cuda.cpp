#include "builtin.hpp"
#include "host_machine.hpp"

#include <array>

namespace bench::detail {
namespace {

[[noreturn]] void refuse() {
  throw error{"no GPU can be used: this libbench was built without the CUDA toolkit"};
}

/// Keeps a GPU backend's name known, so that a command line means the same in every build.
class absent_backend final : public backend {
 public:
  explicit absent_backend(const char* name) : name_{name} {}
  [[nodiscard]] std::string name() const override { return name_; }
  std::unique_ptr<sampler> open(workload& /*work*/) override { refuse(); }

 private:
  const char* name_;
};

class machine_without_cuda final : public host_machine {
 public:
  std::vector<builtin_backend> backends() override {
    std::vector<builtin_backend> all;
    for (auto& absent : absent_) all.push_back({&absent});
    all.push_back({&cpu_backend()});
    return all;
  }
  void prepare(const machine_needs& /*needs*/) override {}
  std::vector<device_info> devices() override { refuse(); }
  software_versions versions() override { return {}; }
  int current_device() override { refuse(); }
  device& open(int /*id*/) override { refuse(); }
  seconds cuda_startup() override { return {}; }
  void push_range(const std::string& /*name*/) override {}
  void pop_range() noexcept override {}

 private:
  std::array<absent_backend, 4> absent_{absent_backend{"cold"}, absent_backend{"hot"},
                                        absent_backend{"cupti"}, absent_backend{"graph"}};
};

}  // namespace

machine& this_machine() {
  static machine_without_cuda only;
  return only;
}

}  // namespace bench::detail
