#include "cuda/tracing/attachment.hpp"

#include "cuda/runtime/cuda.hpp"
#include "cuda/tracing/logged_call.hpp"

#include <bench/sampling.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

namespace bench::detail {
namespace {

using clock = std::chrono::steady_clock;

/// CUPTI does not say whether it is attached. But subscribing takes 5 ms or more if it has to
/// attach, and a few microseconds if another client has done so.
constexpr std::chrono::microseconds least_time_to_attach{500};
/// Before CUDA 12.6, detaching with live graphs could crash.
constexpr std::uint32_t first_version_to_detach = 24;

/// CUPTI 13.0 loses 0.6 MB of device memory each time that it is detached. This bounds the loss.
constexpr std::size_t most_detachments = 1000;
std::size_t detachments = 0;
/// A later attachment must not rest on its timing alone where a mistake would fault the device.
bool kept_for_good = false;

/// Set while this thread is making the call at whose end CUPTI is to be detached.
thread_local const cupti_library* detaching = nullptr;

struct clock_pair {
  clock::duration doubt;
  clock::time_point host;
  std::uint64_t cupti;
};

/// Takes the tightest of a few readings, since the thread may be descheduled in one.
clock_pair read_both_clocks(const cupti_library& cupti) {
  std::array<clock_pair, 4> tries{};
  for (clock_pair& pair : tries) {
    pair.host = clock::now();
    BENCH_CUPTI(cupti, cuptiGetTimestamp, &pair.cupti);
    pair.doubt = clock::now() - pair.host;
  }
  return *std::min_element(tries.begin(), tries.end(),
                           [](auto& a, auto& b) { return a.doubt < b.doubt; });
}

}  // namespace

attachment::attachment(const cupti_library& cupti, receiver_function receiver) : cupti_{cupti} {
  const auto start = clock::now();
  BENCH_CUPTI(cupti_, cuptiSubscribe, &subscriber_, dispatch, reinterpret_cast<void*>(receiver));
  came_first_ = clock::now() - start > least_time_to_attach;
  BENCH_TRY_CUPTI(cupti_, cuptiGetVersion, &version_);
  kept_ = !came_first_ || kept_for_good || version_ < first_version_to_detach ||
          detachments == most_detachments;
}

// NVIDIA has CUPTI detached at the end of a CUDA call, in case another thread is making one.
attachment::~attachment() {
  if (!kept_) {
    BENCH_TRY_CUPTI(cupti_, cuptiEnableDomain, 1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API);
    ++detachments;
    detaching = &cupti_;
    cudaDeviceSynchronize();
    if (!std::exchange(detaching, nullptr)) return;  // The subscription has ended with the rest.
  }
  BENCH_TRY_CUPTI(cupti_, cuptiUnsubscribe, subscriber_);
}

void attachment::dispatch(void* receiver, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (!detaching) return reinterpret_cast<receiver_function>(receiver)(domain, id, data);
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_EXIT && mentions(call.functionName, "Synchronize") &&
      *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
    std::exchange(detaching, nullptr)->call<decltype(cuptiFinalize)>("cuptiFinalize");
  }
}

void attachment::keep() { kept_ = kept_for_good = true; }

bool attachment::is_recording() const {
  if (came_first_) return false;
  // The two kinds of kernel record exclude each other, and every profiler uses the other one.
  const auto status = BENCH_TRY_CUPTI(cupti_, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_KERNEL);
  if (status == CUPTI_SUCCESS)
    BENCH_TRY_CUPTI(cupti_, cuptiActivityDisable, CUPTI_ACTIVITY_KIND_KERNEL);
  return status == CUPTI_ERROR_NOT_COMPATIBLE;
}

double attachment::clock_rate() const {
  const clock_pair first = read_both_clocks(cupti_);
  // CUPTI's own clock is the time of day, which no count of cycles comes near.
  const nanoseconds today = std::chrono::system_clock::now().time_since_epoch();
  if (std::abs(today.count() - static_cast<double>(first.cupti)) < 1e9) return 1;
  std::this_thread::sleep_for(std::chrono::milliseconds{2});
  const clock_pair second = read_both_clocks(cupti_);
  return static_cast<double>(second.cupti - first.cupti) /
         nanoseconds{second.host - first.host}.count();
}

}  // namespace bench::detail
