#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bench {

enum class operation_kind { kernel, copy, memset };

struct launch_shape {
  std::array<int, 3> grid{};
  std::array<int, 3> block{};
  int registers = 0;                          ///< per thread
  int shared_bytes = 0;                       ///< per block, static and dynamic
  std::optional<std::array<int, 3>> cluster;  ///< in blocks; none if it was launched without
};

/// The operations of one call that share a name and a shape.
struct operation_total {
  std::string name;
  operation_kind kind = operation_kind::kernel;
  double count = 0;    ///< per call
  double time_ns = 0;  ///< per call, all `count` of them together
  double share = 0;    ///< of all operations' time, 0 to 1
  std::optional<launch_shape> shape;
  std::optional<std::string> framework_operator;  ///< PyTorch's, if it is known to launch them
};

/// The work launched inside an NVTX range, nested ranges included.
struct range_total {
  std::string name;    ///< nested names are joined with '/'
  double count = 0;    ///< operations per call
  double time_ns = 0;  ///< per call, while at least one of them ran
};

struct timeline_entry {
  std::string name;
  operation_kind kind = operation_kind::kernel;
  std::uint32_t stream = 0;
  double start_ns = 0;  ///< since the call's first operation started
  double duration_ns = 0;
  std::string range;  ///< the innermost range's full name, or empty
};

/// Where one call's time goes, by the GPU's own timestamps.
struct call_breakdown {
  double span_ns = 0;  ///< first start to last end
  double busy_ns = 0;  ///< while at least one operation ran
  double idle_ns = 0;  ///< the rest of the span
  std::vector<operation_total> operations;
  std::vector<range_total> ranges;
  std::vector<timeline_entry> timeline;  ///< of one call; only with `settings::timeline`
};

}  // namespace bench
