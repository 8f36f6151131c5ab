#include "host_machine.hpp"

namespace bench::detail {
namespace {

class machine_without_cuda final : public host_machine {
 public:
  void prepare(const machine_needs& /*needs*/) override {}
  std::vector<device_info> devices() override { refuse_without_cuda(); }
  software_versions versions() override { return {}; }
  int current_device() override { refuse_without_cuda(); }
  device& open(int /*id*/) override { refuse_without_cuda(); }
  seconds cuda_startup() override { return {}; }
  void push_range(const std::string& /*name*/) override {}
  void pop_range() noexcept override {}
};

}  // namespace

machine& this_machine() {
  static machine_without_cuda only;
  return only;
}

}  // namespace bench::detail
