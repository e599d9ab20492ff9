// Estimates of times and speedups, with 95% confidence intervals.
#pragma once

#include <span>

namespace kbench {

inline constexpr double kConfidence = 0.95;

struct Estimate {
  double value = 0;
  double standard_error = 0;
  double degrees_of_freedom = 1;

  // Returns the half-width of the confidence interval.
  [[nodiscard]] double compute_margin(double confidence = kConfidence) const;
};

// Returns the mean of the middle 60% of `samples`, with Yuen's standard error. Unlike the mean, it
// is robust to a preempted launch; unlike the median, it is not quantized to the timer's
// resolution.
Estimate estimate_trimmed_mean(std::span<const double> samples);

// Returns the sum of `terms`, which must be independent.
Estimate sum_estimates(std::initializer_list<Estimate> terms);

// Estimates log(a / b) for independent `a` and `b`.
Estimate estimate_log_ratio(const Estimate& a, const Estimate& b);

}  // namespace kbench
