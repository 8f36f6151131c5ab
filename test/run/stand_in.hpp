#pragma once

#include <string>

/// Controls the machine that stand_in.cpp puts in place of the real one. It has the five backends,
/// and as many GPUs as the variable STAND_IN_GPUS says (one by default).
namespace stand_in {

struct controls {
  double call_ns = 1000;  ///< what every backend reads; a body may set it
  std::string backend;    ///< the one that is sampling, if any
  bool faulted = false;   ///< set it to lose the device
  int device = -1;        ///< the current one
  int times_prepared = 0;
  int times_released = 0;
};

controls& now();

}  // namespace stand_in
