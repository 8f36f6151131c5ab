#include "builtin.hpp"
#include "common/cuda_device.hpp"
#include "common/device_query.hpp"
#include "common/nvml.hpp"
#include "common/tracing/tracer.hpp"
#include "host_machine.hpp"

#include <nvtx3/nvToolsExt.h>

#include <future>
#include <map>

namespace bench::detail {
namespace {

class cuda_machine final : public host_machine {
 public:
  std::vector<builtin_backend> backends() override {
    return {{&cold_backend()},
            {&hot_backend()},
            {&cupti_backend()},
            {&graph_backend(), "graph-replay"},
            {&cpu_backend()}};
  }

  void prepare(const machine_needs& needs) override {
    if (!needs.gpu) return;
    // One after another: starting CUPTI or NVML during cuInit can leave the driver deadlocked.
    start_driver();
    if (needs.tracing && !tracing_requested_) {
      tracing_requested_ = true;
      if (driver_ == cudaSuccess) tracing_ = tracer::attach();
    }
    if (!nvml_) nvml_ = nvml::load();
    if (needs.nvtx_ranges && tracing_.value) tracing_.value->receive_nvtx();
  }

  std::vector<device_info> devices() override {
    for (auto id = static_cast<int>(infos_.size()); id < device_count(); ++id) {
      infos_.push_back(query_device(id));
    }
    return infos_;
  }

  software_versions versions() override {
    if (!nvml_) return {};
    software_versions found = query_versions();
    if (const auto& library = nvml_->value) found.driver = library->driver_version();
    return found;
  }

  int current_device() override {
    device_count();
    int id = 0;
    check(cudaGetDevice(&id), "finding the current device");
    return id;
  }

  cuda_device& open(int id) override {
    if (const auto known = devices_.find(id); known != devices_.end()) {
      check(cudaSetDevice(id), "selecting the device");
      return known->second;
    }
    prepare({true, false, false});
    const device_info info = devices().at(static_cast<std::size_t>(id));
    // Creating a context is mostly waiting, which hides the milliseconds that this takes.
    auto monitor = std::async(std::launch::async,
                              [&] { return gpu_monitor::find(*nvml_, info.uuid.value_or("")); });
    const seconds start = now();
    check(cudaSetDevice(id), "creating a CUDA context");
    startup_ += now() - start;
    return devices_.try_emplace(id, info, tracing_, monitor.get()).first->second;
  }

  seconds cuda_startup() override { return startup_; }

  void push_range(const std::string& name) override {
    nvtxEventAttributes_t range{};
    range.version = NVTX_VERSION;
    range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    range.messageType = NVTX_MESSAGE_TYPE_ASCII;
    range.message.ascii = name.c_str();
    nvtxDomainRangePushEx(domain(), &range);
  }
  void pop_range() noexcept override { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static auto* const handle = nvtxDomainCreateA("libbench");
    return handle;
  }

  void start_driver() {
    if (driver_) return;
    const seconds start = now();
    driver_ = cudaGetDeviceCount(&device_count_);
    startup_ += now() - start;
  }

  int device_count() {
    start_driver();
    if (driver_ != cudaSuccess || device_count_ == 0) throw error{no_gpu_message(*driver_)};
    return device_count_;
  }

  std::optional<cudaError_t> driver_;
  int device_count_ = 0;
  seconds startup_{};
  bool tracing_requested_ = false;
  maybe<tracer> tracing_{nullptr, "CUPTI was left to the profiler"};
  std::optional<maybe<nvml>> nvml_;
  std::vector<device_info> infos_;
  std::map<int, cuda_device> devices_;
};

cuda_machine& instance() {
  // Never destroyed: by then the CUDA runtime may have shut down, and the process frees it all.
  static auto* const only = new cuda_machine;
  return *only;
}

}  // namespace

machine& this_machine() { return instance(); }

cuda_device& cuda_device::current() { return instance().open(instance().current_device()); }

}  // namespace bench::detail
