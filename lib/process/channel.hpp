#pragma once

#include "io/descriptor.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace bench::detail {

enum class topic : char {
  // A worker introduces itself, in this order.
  hello = 1,  ///< the plan's digest
  devices,    ///< JSON; only if the plan needs a GPU and there is one
  versions,   ///< JSON; likewise
  // The supervisor asks for one thing at a time.
  open,  ///< a device's ordinal
  run,   ///< a job; see run/request.hpp
  // The worker reports while it works.
  backend,        ///< the name of the one that starts
  result,         ///< JSON
  device_lost,    ///< a worker process leaves after saying this
  startup,        ///< its whole nanoseconds of CUDA start-up so far
  done,           ///< ends the introduction and each request: why the GPU is unusable, or nothing
  variants,       ///< how many the case has, before each `backend`, if it has any
  variant_fault,  ///< its name and the message; a worker process leaves after saying this
  sharing,        ///< the worker keeps values of `state::shared` from the job that has just ended
  // The supervisor asks for this before it moves on to another benchmark.
  stop_sharing,
};

struct message {
  detail::topic topic;
  std::string text;  ///< without NUL
};

/// One end of the socket between the supervisor and a worker.
class channel {
 public:
  explicit channel(descriptor socket) : socket_{std::move(socket)} {}

  /// Both ends, closed on exec.
  static std::pair<descriptor, descriptor> connected_pair();

  /// Does nothing if the other side has gone: reading will tell.
  void send(topic about, std::string_view text = {}) const;
  /// Tells the other side that nothing more will come.
  void finish_sending() const;

  /// The next message that has arrived whole.
  std::optional<message> take();
  /// Waits for more bytes. False once the other side has gone.
  bool fill();
  /// Waits for the next message, unless the other side has gone.
  std::optional<message> receive();

  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  descriptor socket_;
  std::string arrived_;
  std::size_t searched_ = 0;  ///< this much of `arrived_` holds no message's end
};

}  // namespace bench::detail
