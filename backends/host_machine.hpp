#pragma once

#include "schedule/machine.hpp"

#include <chrono>
#include <thread>

namespace bench::detail {

/// The part of a real machine that needs no CUDA.
class host_machine : public machine {
 public:
  seconds now() final { return std::chrono::steady_clock::now().time_since_epoch(); }
  void sleep(seconds time) final { std::this_thread::sleep_for(time); }
};

}  // namespace bench::detail
