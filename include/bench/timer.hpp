#pragma once

using cudaStream_t = struct CUstream_st*;  // as the CUDA runtime declares it

namespace bench {

/// Marks the timed region. A body that takes a `timer&` calls `start` and then `stop`, once each;
/// what it does outside them is not timed. Backends implement this interface, and open their gate
/// in `stop`.
class timer {
 public:
  virtual void start() = 0;
  virtual void stop() = 0;

 protected:
  ~timer() = default;
};

}  // namespace bench
