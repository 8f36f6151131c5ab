#pragma once

#include "model/document.hpp"

#include <optional>
#include <vector>

namespace bench::detail {

/// What follows from a result's time and its declared work.
struct rates {
  std::optional<double> items_per_s;
  std::optional<double> bytes_per_s;  ///< read and written
  std::optional<double> flops_per_s;
  std::optional<double> peak_bandwidth_percent;
  std::optional<double> flops_per_byte;  ///< the arithmetic intensity
};

/// The time of an `ok` result, or null. Its estimate is the one figure that readers use.
const timing* time_of(const result& r);

bool has_warning(const result& r, std::string_view code);

/// Read and written together, or none if neither was declared.
std::optional<double> declared_bytes(const work& declared);
/// Whether it is a timed result with the bytes or flops that a limit needs.
bool declares_work(const result& r);
/// Whether it is so much quicker than its limit that the work cannot be as it was declared.
bool beats_limit(const result& r);

/// The device that a result ran on, or null.
const device_info* device_of(const result& r, const std::vector<device_info>& devices);

/// How many operations one call queues.
double operation_count(const call_breakdown& call);

rates rates_of(const result& r, const std::vector<device_info>& devices);

}  // namespace bench::detail
