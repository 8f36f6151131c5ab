#include "cuda/device.hpp"
#include "cuda/runtime/queries.hpp"
#include "cuda/runtime/tools.hpp"
#include "cuda/tracing/tracer.hpp"
#include "host_machine.hpp"
#include "model/failure.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <deque>
#include <future>
#include <map>

namespace bench::detail {
namespace {

class cuda_machine final : public host_machine {
 public:
  void prepare(const machine_needs& needs) override {
    if (!needs.gpu) return;
    // These start one after another on this thread. Starting any two of them side by side can leave
    // a lock in the driver held, and the next cuInit, such as cuBLAS's, then never returns.
    start_driver();
    if (needs.tracing && driver_ == cudaSuccess) tracer::instance().trace_freely(needs.nvtx_ranges);
    if (!nvml_) nvml_.emplace();
    own_process_ |= needs.own_process;
  }

  void release() noexcept override {
    tracer::instance().give_back();
    for (cuda_device& gpu : opened_) gpu.release();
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
    found.driver = nvml_->driver_version();
    return found;
  }

  int current_device() override {
    device_count();
    return current_ordinal();
  }

  cuda_device& open(int id) override {
    if (const auto known = devices_.find(id); known != devices_.end() && known->second->alive()) {
      check(cudaSetDevice(id), "selecting the device");
      return *known->second;
    }
    prepare({/*gpu=*/true});
    const device_info info = devices().at(static_cast<std::size_t>(id));
    // Creating a context is mostly waiting, which hides the milliseconds that this takes.
    auto sensors = std::async(std::launch::async, [&] {
      return std::make_shared<gpu_sensors>(*nvml_, info.uuid.value_or(""));
    });
    const seconds start = now();
    check(cudaSetDevice(id), "creating a CUDA context");
    startup_ += now() - start;
    cuda_device& gpu = *(devices_[id] = &opened_.emplace_back(info, sensors.get()));
    if (own_process_) gpu.own_context();
    return gpu;
  }

  seconds cuda_startup() override { return startup_; }

  std::vector<timeline_entry> record(const std::function<void()>& call) override {
    prepare({/*gpu=*/true, /*tracing=*/true});
    device& gpu = open(current_device());
    gpu.synchronize();
    const auto operations = tracer::instance().record([&] {
      call();
      gpu.synchronize();
    });
    return break_down(operations, /*with_timeline=*/true).timeline;
  }
  void label(const std::string& text) override { tracer::instance().label(text); }

  // This uses NVTX's C interface, since CUDA 12.4 does not have the C++ one.
  void push_range(const std::string& name) override {
    // A first NVTX call settles who listens, so none is made while nobody does.
    if (open_ranges_ == 0 && !std::getenv(nvtx_path_variable)) return;
    ++open_ranges_;
    nvtxEventAttributes_t range{};
    range.version = NVTX_VERSION;
    range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    range.messageType = NVTX_MESSAGE_TYPE_ASCII;
    range.message.ascii = name.c_str();
    nvtxDomainRangePushEx(domain(), &range);
  }
  void pop_range() noexcept override {
    if (open_ranges_ == 0) return;
    --open_ranges_;
    nvtxDomainRangePop(domain());
  }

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
    if (driver_ != cudaSuccess || device_count_ == 0) {
      throw failure{failure_cause::no_device, no_gpu_message(*driver_)};
    }
    return device_count_;
  }

  std::optional<cudaError_t> driver_;
  int device_count_ = 0;
  bool own_process_ = false;
  std::size_t open_ranges_ = 0;
  seconds startup_{};
  std::optional<nvml> nvml_;
  std::vector<device_info> infos_;
  /// A device that was reset stays here, because its handles can no longer be released.
  std::deque<cuda_device> opened_;
  std::map<int, cuda_device*> devices_;  ///< the latest that was opened for each ordinal
};

}  // namespace

machine& this_machine() {
  // It is never destroyed, because the CUDA runtime may have shut down by then.
  static auto* const only = new cuda_machine;
  return *only;
}

}  // namespace bench::detail
