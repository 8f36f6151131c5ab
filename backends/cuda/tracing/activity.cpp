#include "cuda/tracing/activity.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

namespace bench::detail {
namespace {

// Plain KERNEL records would serialise the kernels.
constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                           CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
constexpr std::size_t buffer_bytes = 32 << 10;
/// Every flush clears a device buffer. At the default size of 3 MB, that takes longer than the rest
/// of a sample.
constexpr std::size_t device_buffer_bytes = 96 << 10;

/// CUPTI may deliver a buffer on a thread of its own, even while the recorder is ending.
std::mutex mutex;
activity_recorder* receiver = nullptr;

/// Later versions of each record only append fields.
template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

template <class Record>
operation make_operation(const Record& r, operation_kind kind, std::string name) {
  return {kind, std::move(name), r.start, r.end, r.streamId, r.correlationId, r.graphNodeId};
}

const char* copy_name(std::uint8_t direction) {
  switch (direction) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "memcpy host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "memcpy device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return "memcpy host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return "memcpy peer to peer";
    default:
      return "memcpy device to device";
  }
}

std::optional<operation> parse(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto& k = as<CUpti_ActivityKernel9>(record);
      operation op = make_operation(k, operation_kind::kernel, k.name ? k.name : "(unnamed)");
      op.shape = {{k.gridX, k.gridY, k.gridZ},
                  {k.blockX, k.blockY, k.blockZ},
                  k.registersPerThread,
                  k.staticSharedMemory + k.dynamicSharedMemory};
      if (k.clusterX * k.clusterY * k.clusterZ > 1) {
        op.shape->cluster = {static_cast<int>(k.clusterX), static_cast<int>(k.clusterY),
                             static_cast<int>(k.clusterZ)};
      }
      return op;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy5>(record);
      return make_operation(copy, operation_kind::copy, copy_name(copy.copyKind));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(record);
      return make_operation(copy, operation_kind::copy, copy_name(copy.copyKind));
    }
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return make_operation(as<CUpti_ActivityMemset4>(record), operation_kind::memset, "memset");
    default:
      return std::nullopt;
  }
}

void convert_to_ns(std::vector<operation>& operations, double clock_rate) {
  std::uint64_t origin = UINT64_MAX;
  for (const operation& op : operations) origin = std::min(origin, op.start);
  for (operation& op : operations) {
    for (std::uint64_t* time : {&op.start, &op.end}) {
      *time = static_cast<std::uint64_t>(static_cast<double>(*time - origin) / clock_rate);
    }
  }
}

}  // namespace

activity_recorder::activity_recorder(const cupti_library& cupti) : cupti_{cupti} {
  std::size_t size = sizeof usual_device_buffer_bytes_;
  BENCH_CUPTI(cupti_, cuptiActivityGetAttribute, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &size,
              &usual_device_buffer_bytes_);
  set_device_buffer_bytes(device_buffer_bytes);
  const std::lock_guard lock{mutex};
  receiver = this;
}

activity_recorder::~activity_recorder() {
  set_device_buffer_bytes(usual_device_buffer_bytes_);
  const std::lock_guard lock{mutex};
  receiver = nullptr;
}

void activity_recorder::set_device_buffer_bytes(std::size_t bytes) noexcept {
  std::size_t size = sizeof bytes;
  BENCH_TRY_CUPTI(cupti_, cuptiActivitySetAttribute, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &size,
                  &bytes);
}

void activity_recorder::enable(double clock_rate) {
  clock_rate_ = clock_rate;
  // CUPTI sends its records to whoever asked for them last.
  BENCH_CUPTI(cupti_, cuptiActivityRegisterCallbacks, on_request, on_complete);
  for (const auto kind : kinds) BENCH_CUPTI(cupti_, cuptiActivityEnable, kind);
}

void activity_recorder::disable() noexcept {
  for (const auto kind : kinds) BENCH_TRY_CUPTI(cupti_, cuptiActivityDisable, kind);
}

std::vector<operation> activity_recorder::take() {
  BENCH_CUPTI(cupti_, cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock{mutex};
  auto taken = std::exchange(operations_, {});
  if (std::exchange(lost_records_, false))
    throw cupti_error{"CUPTI lost some of the call's records"};
  if (clock_rate_ != 1) convert_to_ns(taken, clock_rate_);
  return taken;
}

void activity_recorder::discard() noexcept {
  BENCH_TRY_CUPTI(cupti_, cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock{mutex};
  operations_.clear();
  lost_records_ = false;
}

void activity_recorder::on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *size = buffer_bytes;
  *records = 0;  // as many as fit
}

void activity_recorder::on_complete(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                    std::size_t /*size*/, std::size_t used) {
  const std::unique_ptr<void, void (*)(void*)> owner{buffer, std::free};
  const std::lock_guard lock{mutex};
  if (!receiver) return;
  const cupti_library& cupti = receiver->cupti_;

  CUpti_Activity* record = nullptr;
  while (BENCH_TRY_CUPTI(cupti, cuptiActivityGetNextRecord, buffer, used, &record) ==
         CUPTI_SUCCESS) {
    auto op = parse(*record);
    if (!op) continue;
    receiver->lost_records_ |= op->start == 0 || op->end < op->start;
    receiver->operations_.push_back(std::move(*op));
  }
  std::size_t dropped = 0;
  BENCH_TRY_CUPTI(cupti, cuptiActivityGetNumDroppedRecords, context, stream, &dropped);
  receiver->lost_records_ |= dropped != 0;
}

}  // namespace bench::detail
