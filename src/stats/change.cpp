#include "stats/change.hpp"

#include <algorithm>
#include <cmath>

namespace kbench {
namespace {

// On an H200, kernels of 5 to 9 µs vary between processes by 0.03 to 0.1 µs under CUPTI. Events add
// the drift of their calibrated overhead, and CPU times vary with system load and frequency.
constexpr double kCuptiNoiseUs = 0.07;
constexpr double kEventsNoiseUs = 0.12;
constexpr double kGpuRelativeNoise = 0.005;
constexpr double kHostNoiseUs = 0.1;
constexpr double kHostRelativeNoise = 0.02;
// An error that is assumed rather than estimated has effectively infinite degrees of freedom.
constexpr double kInfiniteDegreesOfFreedom = 1e6;

std::vector<double> compute_log_times(const RunEstimates& runs) {
  std::vector<double> log_times;
  for (const Estimate& run : runs) log_times.push_back(std::log(run.value));
  return log_times;
}

// Returns zero, with the predicted standard error of log(estimate_typical_time_us(runs)).
Estimate predict_log_error(const RunEstimates& runs, std::string_view timer) {
  const auto run_count = static_cast<double>(runs.size());
  Estimate error;
  for (const Estimate& run : runs) {
    const Estimate time = add_process_noise(run, timer);
    error = sum_estimates(
        {error, {0, time.standard_error / (time.value * run_count), time.degrees_of_freedom}});
  }
  return error;
}

// Uses the pooled variance, so a side with one run is assumed to vary as much as the other side.
Estimate estimate_unpaired_difference(const std::vector<double>& before,
                                      const std::vector<double>& after) {
  double sum_of_squares = 0, pooled_degrees = 0, inverse_count_sum = 0;
  for (const std::vector<double>* side : {&before, &after}) {
    const auto run_count = static_cast<double>(side->size());
    inverse_count_sum += 1 / run_count;
    if (side->size() < 2) continue;
    const Estimate mean = estimate_trimmed_mean(*side);
    sum_of_squares += mean.degrees_of_freedom * run_count * std::pow(mean.standard_error, 2);
    pooled_degrees += mean.degrees_of_freedom;
  }
  pooled_degrees = std::max(pooled_degrees, 1.0);
  return {estimate_trimmed_mean(after).value - estimate_trimmed_mean(before).value,
          std::sqrt(sum_of_squares / pooled_degrees * inverse_count_sum), pooled_degrees};
}

Estimate estimate_paired_difference(const std::vector<double>& before, std::vector<double> after) {
  for (std::size_t i = 0; i < after.size(); ++i) after[i] -= before[i];
  return estimate_trimmed_mean(after);
}

}  // namespace

double predict_process_noise_us(std::string_view timer, double time_us) {
  if (timer == "host") return std::hypot(kHostNoiseUs, kHostRelativeNoise * time_us);
  return std::hypot(timer == "cupti" ? kCuptiNoiseUs : kEventsNoiseUs, kGpuRelativeNoise * time_us);
}

Estimate add_process_noise(const Estimate& run, std::string_view timer) {
  return sum_estimates(
      {run, {0, predict_process_noise_us(timer, run.value), kInfiniteDegreesOfFreedom}});
}

double estimate_typical_time_us(const RunEstimates& runs) {
  return std::exp(estimate_trimmed_mean(compute_log_times(runs)).value);
}

Estimate estimate_log_change(const RunEstimates& before, const RunEstimates& after,
                             std::string_view timer, bool paired) {
  const Estimate predicted =
      sum_estimates({predict_log_error(before, timer), predict_log_error(after, timer)});
  Estimate observed =
      paired && before.size() == after.size()
          ? estimate_paired_difference(compute_log_times(before), compute_log_times(after))
          : estimate_unpaired_difference(compute_log_times(before), compute_log_times(after));
  const double excess_variance =
      std::pow(observed.standard_error, 2) - std::pow(predicted.standard_error, 2);
  observed.standard_error = std::sqrt(std::max(0.0, excess_variance));
  return sum_estimates({predicted, observed});
}

}  // namespace kbench
