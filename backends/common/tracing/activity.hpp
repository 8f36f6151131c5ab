#pragma once

#include "common/tracing/cupti_library.hpp"
#include "common/tracing/operation.hpp"

#include <mutex>
#include <vector>

namespace bench::detail {

/// Turns CUPTI's activity records into operations. There is one in a process, since CUPTI's buffer
/// callbacks take no pointer of ours.
class activity_recorder {
 public:
  explicit activity_recorder(const cupti_library& cupti);
  activity_recorder(const activity_recorder&) = delete;
  activity_recorder& operator=(const activity_recorder&) = delete;
  ~activity_recorder();

  void enable();
  void disable() noexcept;

  /// Everything since the last call, in no order. The device must be idle. Throws if records were
  /// lost.
  std::vector<operation> take();
  void discard() noexcept;

 private:
  static void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* records);
  static void CUPTIAPI on_complete(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                   std::size_t size, std::size_t used);

  const cupti_library& cupti_;
  std::mutex mutex_;  // CUPTI may deliver a full buffer on a thread of its own
  std::vector<operation> operations_;
  bool lost_records_ = false;
};

}  // namespace bench::detail
