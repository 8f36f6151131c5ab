#pragma once

#include "cuda/tracing/cupti_library.hpp"

#include <cstdint>

namespace bench::detail {

/// CUPTI's one subscription, and what it takes to leave the process as it was found.
///
/// Nearly any call attaches CUPTI to the driver. From then on a graph takes ten times as long to
/// launch, until `cuptiFinalize` detaches it. So CUPTI is called only while one of these exists.
class attachment {
 public:
  using receiver_function = void (*)(CUpti_CallbackDomain, CUpti_CallbackId, const void*);

  /// Throws `cupti_error` if another client has the subscription.
  attachment(const cupti_library& cupti, receiver_function receiver);
  attachment(const attachment&) = delete;
  attachment& operator=(const attachment&) = delete;
  /// Gives the subscription back, and detaches CUPTI too unless `keep` was called.
  ~attachment();

  [[nodiscard]] CUpti_SubscriberHandle subscriber() const { return subscriber_; }
  [[nodiscard]] bool can_detach() const { return !kept_; }
  /// Leaves CUPTI attached for the life of the process.
  void keep();

  /// Whether a client that was here first is recording kernels, for which it needs no subscription.
  [[nodiscard]] bool is_recording() const;
  /// The first release of CUPTI 13.0 can deadlock when recording stops.
  [[nodiscard]] bool may_deadlock() const { return version_ == 130000; }
  /// How many steps CUPTI's timestamps take in a nanosecond. Another client may have left them in
  /// the processor's cycles.
  [[nodiscard]] double clock_rate() const;

 private:
  static void CUPTIAPI dispatch(void* receiver, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data);

  const cupti_library& cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::uint32_t version_ = 0;
  bool came_first_ = false;
  bool kept_ = false;
};

}  // namespace bench::detail
