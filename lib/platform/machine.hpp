#pragma once

#include "model/document.hpp"

#include <bench/backend.hpp>
#include <bench/error.hpp>

#include <functional>
#include <string>
#include <vector>

namespace bench::detail {

class device;

/// What a run is going to use, so that it can be loaded early, or not at all.
struct machine_needs {
  bool gpu = false;
  bool tracing = false;      ///< Every body is to be traced, and not just one that raises a doubt.
  bool nvtx_ranges = false;  ///< a breakdown by range, so `cupti` or `graph`
  bool own_process = false;  ///< Nothing else runs here, so the context's state is ours to set.
};

/// A backend that comes with the library.
struct builtin_backend {
  backend* instance;
  std::string alias;  ///< another name that selects it, or empty
};

/// The scheduler's whole view of the world. Constructing one must not start CUDA.
class machine {
 public:
  virtual ~machine() = default;

  /// The first is the default. Does not start CUDA.
  virtual std::vector<builtin_backend> backends() = 0;

  /// Called by a measuring process before anything below. Later calls may add needs.
  virtual void prepare(const machine_needs& needs) = 0;
  /// Gives back what measuring has borrowed from the process: CUPTI, and the flush's memory.
  virtual void release() noexcept {}
  /// Never empty: throws `error`, with a message fit for the user, when there is no usable GPU.
  virtual std::vector<device_info> devices() = 0;
  virtual software_versions versions() = 0;
  /// The ordinal of the calling thread's device. Throws as `devices` does.
  virtual int current_device() = 0;
  /// Makes a device current, creating its context and the library's resources on first use.
  virtual device& open(int id) = 0;
  /// The time spent so far starting the driver and creating contexts.
  virtual seconds cuda_startup() = 0;

  /// Makes a call on the current device, waits for it, and returns what it ran in order of start.
  /// CUPTI stays attached until `release`. An entry's range is '#' and its label.
  virtual std::vector<timeline_entry> record(const std::function<void()>& /*call*/) {
    throw error{"this build cannot trace a GPU"};
  }
  /// Labels what a recorded call launches from now on. An empty text ends the label.
  virtual void label(const std::string& /*text*/) {}

  /// A steady clock.
  virtual seconds now() = 0;
  virtual void sleep(seconds time) = 0;
  /// Opens and closes a range for outside profilers.
  virtual void push_range(const std::string& name) = 0;
  virtual void pop_range() noexcept = 0;
};

/// The machine that this process runs on. backends/ defines it.
machine& this_machine();

}  // namespace bench::detail
