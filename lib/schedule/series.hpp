#pragma once

#include "schedule/sample_source.hpp"

#include <bench/result.hpp>

#include <optional>
#include <vector>

namespace bench::detail {

/// The readings kept from one source, in order.
struct series {
  std::vector<double> ns;
  std::vector<double> sm_clock_mhz;  ///< one for each, if the source reads the clock

  void add(const reading& r) {
    ns.push_back(r.ns);
    if (r.sm_clock_mhz) sm_clock_mhz.push_back(*r.sm_clock_mhz);
  }

  void keep_last(std::size_t count) {
    for (auto* values : {&ns, &sm_clock_mhz}) {
      if (values->size() > count) {
        values->erase(values->begin(), values->end() - static_cast<std::ptrdiff_t>(count));
      }
    }
  }
};

/// What sampling a group of sources, interleaved, came to.
struct sampling_outcome {
  std::vector<series> kept;  ///< for each source, and all of one length
  stop_reason stop = stop_reason::timeout;
  std::vector<warning> warnings;
  std::optional<double> energy_j;  ///< per call
};

/// Samples a rested GPU (or the host) until the settings are satisfied.
sampling_outcome sample_rested(const context& where, std::vector<sample_source>& sources);

/// Keeps the GPU busy for `load`, and samples it during the second half.
sampling_outcome sample_sustained(const context& where, std::vector<sample_source>& sources,
                                  seconds load);

}  // namespace bench::detail
