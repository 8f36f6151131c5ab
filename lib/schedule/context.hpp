#pragma once

#include "schedule/device.hpp"
#include "schedule/machine.hpp"

#include <bench/settings.hpp>

#include <string>

namespace bench::detail {

/// Where and how one job is measured.
struct context {
  machine& host;
  device* gpu;  ///< null for a `.cpu()` benchmark
  const settings& how;
};

/// A range in the library's NVTX domain. Never open one inside a stream capture.
class scoped_range {
 public:
  scoped_range(machine& m, const std::string& name) : machine_{m} { m.push_range(name); }
  scoped_range(const scoped_range&) = delete;
  scoped_range& operator=(const scoped_range&) = delete;
  ~scoped_range() { machine_.pop_range(); }

 private:
  machine& machine_;
};

}  // namespace bench::detail
