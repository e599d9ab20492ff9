#include "stats/estimate.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>
#include <vector>

namespace kbench {

double Estimate::compute_margin(double confidence) const {
  // By default Boost computes in long double, which is several times slower.
  using DoublePolicy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, DoublePolicy> distribution(degrees_of_freedom);
  return standard_error * quantile(distribution, (1 + confidence) / 2);
}

Estimate estimate_trimmed_mean(std::span<const double> samples) {
  if (samples.size() < 2) return {samples.empty() ? 0 : samples[0]};
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const std::size_t trim_count = sorted.size() / 5;
  const auto middle = std::span(sorted).subspan(trim_count, sorted.size() - 2 * trim_count);
  const auto compute_mean = [](std::span<const double> values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };

  for (double& value : sorted) value = std::clamp(value, middle.front(), middle.back());
  const double winsorized_mean = compute_mean(sorted);
  double sum_of_squares = 0;
  for (const double value : sorted) sum_of_squares += std::pow(value - winsorized_mean, 2);
  const auto middle_count = static_cast<double>(middle.size());
  return {compute_mean(middle), std::sqrt(sum_of_squares / (middle_count * (middle_count - 1))),
          middle_count - 1};
}

Estimate sum_estimates(std::initializer_list<Estimate> terms) {
  double value = 0, variance = 0, welch_denominator = 0;
  for (const Estimate& term : terms) {
    value += term.value;
    variance += std::pow(term.standard_error, 2);
    welch_denominator += std::pow(term.standard_error, 4) / term.degrees_of_freedom;
  }
  // The degrees of freedom follow the Welch-Satterthwaite equation.
  return {value, std::sqrt(variance),
          welch_denominator > 0 ? variance * variance / welch_denominator : 1};
}

Estimate estimate_log_ratio(const Estimate& a, const Estimate& b) {
  return sum_estimates({{std::log(a.value), a.standard_error / a.value, a.degrees_of_freedom},
                        {-std::log(b.value), b.standard_error / b.value, b.degrees_of_freedom}});
}

}  // namespace kbench
