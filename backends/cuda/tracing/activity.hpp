#pragma once

#include "cuda/tracing/cupti_library.hpp"
#include "cuda/tracing/trace.hpp"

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

  /// CUPTI's timestamps take `clock_rate` steps in a nanosecond.
  void enable(double clock_rate);
  void disable() noexcept;

  /// Everything since the last call, in no order. The device must be idle. Throws if records were
  /// lost.
  std::vector<operation> take();
  void discard() noexcept;

 private:
  static void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* records);
  static void CUPTIAPI on_complete(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                   std::size_t size, std::size_t used);

  void set_device_buffer_bytes(std::size_t bytes) noexcept;

  const cupti_library& cupti_;
  std::size_t usual_device_buffer_bytes_ = 0;
  double clock_rate_ = 1;
  std::vector<operation> operations_;
  bool lost_records_ = false;
};

}  // namespace bench::detail
