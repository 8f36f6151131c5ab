#include "stats/estimate.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace bench::detail {

double student_quantile(double probability, double degrees_of_freedom) {
  // Boost works in long double by default, which is several times slower.
  using policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, policy>{degrees_of_freedom},
                  probability);
}

}  // namespace bench::detail
