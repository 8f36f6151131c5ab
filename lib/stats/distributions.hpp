#pragma once

namespace bench::detail {

/// The quantile of Student's t distribution. The degrees of freedom may be fractional or infinite.
double student_quantile(double probability, double degrees_of_freedom);

}  // namespace bench::detail
