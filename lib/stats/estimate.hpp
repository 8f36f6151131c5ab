#pragma once

#include <bench/result.hpp>

#include <optional>
#include <vector>

namespace bench::detail {

inline constexpr double trim_share = 0.2;        ///< of the samples, from each end
inline constexpr std::size_t fewest_blocks = 3;  ///< with two, Student's factor would be 12.7

struct estimate {
  double value = 0;
  std::optional<double> half_width;  ///< of the 95% interval; unknown from a single sample
};

/// What is known of how a series was taken.
struct sample_layout {
  double tick = 0;                  ///< the step of the timer, or zero if it is too fine to matter
  std::size_t block = 0;            ///< the series is balanced blocks of this size, or zero
  std::vector<std::size_t> phases;  ///< of each sample, counted from 0, or empty if unknown
};

/// The mean of the middle 60%.
double trimmed_mean(std::vector<double> values);

/// The trimmed mean of samples given in the order taken, with an interval that allows for
/// clustering, skew and autocorrelation. `samples` must not be empty, here and below.
estimate locate(const std::vector<double>& samples, const sample_layout& layout = {});

/// The plain mean of independent values (one for each process, say), with Student's interval.
estimate mean_of(const std::vector<double>& values);

double median(std::vector<double> values);

/// The lower end of a time's interval. It stays above zero, however few and scattered the samples.
double lower_end(double time, double half_width);

/// Describes positive samples. `systematic` is a half-width that more samples would not shrink; it
/// is added in quadrature.
timing summarize(const std::vector<double>& samples, double systematic = 0,
                 const sample_layout& layout = {});

/// Makes the mean the estimate, for samples among which slow ones recur.
void use_mean(timing& time, const std::vector<double>& samples, double systematic);

/// At most `limit` of the values, evenly spaced and in order.
std::vector<double> thin(const std::vector<double>& values, std::size_t limit);

/// The quantile of Student's t distribution. The degrees of freedom may be fractional or infinite.
double student_quantile(double probability, double degrees_of_freedom);

}  // namespace bench::detail
