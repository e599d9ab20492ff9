#include "timing/stopping_criterion.hpp"

#include <algorithm>

#include "stats/estimate.hpp"

namespace kbench {
namespace {

// A time has converged when the half-width of its interval is below the relative or absolute
// target.
constexpr double kTargetRelativeErrorOnGpu = 0.005;
constexpr double kTargetRelativeErrorOnCpu = 0.05;
constexpr double kTargetErrorUs = 0.03;
constexpr std::size_t kMinConvergedSampleCount = 20;

constexpr std::size_t kMinSampleCount = 3;
constexpr std::size_t kTargetSampleCount = 10;

// Limits on SamplingDurations::variant_s.
constexpr double kConvergedBudgetS = 0.04;
constexpr double kBudgetS = 0.15;
constexpr double kBudgetBelowTargetCountS = 0.6;

// Limits on the whole stage. The long one applies if the reference takes less than
// kMinReferenceFraction of the time, as it does in a large group of variants.
constexpr double kShortTimeoutS = 1;
constexpr double kLongTimeoutS = 3;
constexpr double kMinReferenceFraction = 0.1;

}  // namespace

bool has_converged(const std::vector<double>& times_us, bool on_gpu) {
  if (times_us.size() < kMinConvergedSampleCount) return false;
  const Estimate time_us = estimate_trimmed_mean(times_us);
  const double relative_error = on_gpu ? kTargetRelativeErrorOnGpu : kTargetRelativeErrorOnCpu;
  return time_us.compute_margin() <= std::max(kTargetErrorUs, relative_error * time_us.value);
}

bool should_stop_sampling(const std::vector<double>& times_us, bool on_gpu,
                          const SamplingDurations& durations) {
  const auto [variant_s, elapsed_s, reference_s] = durations;
  if (times_us.size() < kMinSampleCount) return false;
  if (variant_s > kConvergedBudgetS && has_converged(times_us, on_gpu)) return true;
  // The timeout applies to `reference_s` here, so that slow variants cannot reduce the sample count
  // of a fast one.
  if (times_us.size() < kTargetSampleCount) {
    return variant_s > kBudgetBelowTargetCountS || reference_s > kLongTimeoutS;
  }
  const bool is_reference_cheap = reference_s < kMinReferenceFraction * elapsed_s;
  return variant_s > kBudgetS || elapsed_s > (is_reference_cheap ? kLongTimeoutS : kShortTimeoutS);
}

}  // namespace kbench
