#pragma once

// What `benchctl compare` assumes. docs/comparing.md states these figures.

namespace bench::detail {

inline constexpr double default_threshold_percent = 2;

/// The chance that a whole comparison of unchanged code holds a false verdict, at most.
inline constexpr double false_alarm_chance = 0.01;

/// The standard deviation of one result's estimate from process to process, which a single run
/// cannot show. The parts that apply add in quadrature.
namespace noise_floor {

/// Every GPU result.
inline constexpr double gpu_fraction = 0.003;

/// Launch latency and the placement of memory: a fraction of the time, kept between two bounds.
/// The bounds are for each operation of a call, since all of them move together.
inline constexpr double short_fraction = 0.015;
inline constexpr double short_least_ns = 50;
inline constexpr double short_most_ns = 200;
/// The upper bound for a whole call whose operations were not counted.
inline constexpr double short_most_uncounted_ns = 1200;

/// The gaps between the operations of one call, under `cupti`.
inline constexpr double traced_gaps_fraction = 0.02;

/// A `cpu` result has this part alone.
inline constexpr double cpu_fraction = 0.03;

/// Under `--repeat` the floor is pooled with the measured spread, as if it came from this many more
/// passes: a few passes may agree by luck.
inline constexpr double weight_in_passes = 2;

/// A pair whose standard error is more than this many floors is too noisy to be called the same.
inline constexpr double noisy_multiple = 2;

}  // namespace noise_floor
}  // namespace bench::detail
