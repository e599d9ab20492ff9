#include "result/timing.hpp"

#include <algorithm>

namespace kbench {
namespace {

std::span<const double> get_timer_samples(const SamplesByTimer& samples_by_timer,
                                          const std::string& timer) {
  const auto it = samples_by_timer.find(timer);
  return it == samples_by_timer.end() ? std::span<const double>() : it->second;
}

// Reconstructs the estimate from `time_us` and `time_ci_us`, for a result that has no samples.
Estimate get_reported_time(const Result& result) {
  constexpr double kDegreesOfFreedom = 30;
  const double margin_us = (*result.time_ci_us)[1] - *result.time_us;
  return {*result.time_us, margin_us / Estimate{0, 1, kDegreesOfFreedom}.compute_margin(),
          kDegreesOfFreedom};
}

bool is_reported_timer(const Result& result, const std::string& timer) {
  return result.timer.value_or("events") == timer;
}

}  // namespace

RunEstimates estimate_run_times(const ResultList& results, const std::string& timer) {
  RunEstimates runs(1);
  std::vector<double> first_run_us;
  for (const Result* result : results) {
    std::ranges::copy(get_timer_samples(result->samples_us, timer),
                      std::back_inserter(first_run_us));
    for (const SamplesByTimer& rerun : result->rerun_samples_us) {
      runs.push_back(estimate_trimmed_mean(get_timer_samples(rerun, timer)));
    }
  }
  const bool has_only_reported_time =
      first_run_us.empty() && is_reported_timer(*results.back(), timer);
  runs[0] = has_only_reported_time ? get_reported_time(*results.back())
                                   : estimate_trimmed_mean(first_run_us);
  std::erase_if(runs, [](const Estimate& run) { return run.value <= 0; });
  return runs;
}

std::string find_common_timer(const ResultList& results) {
  for (std::string timer : {"cupti", "events", "host"}) {
    const auto was_measured = [&](const Result* result) {
      const auto samples_us = get_timer_samples(result->samples_us, timer);
      if (samples_us.empty()) return is_reported_timer(*result, timer);
      return std::ranges::min(samples_us) > 0 || estimate_trimmed_mean(samples_us).value > 0;
    };
    if (std::ranges::all_of(results, was_measured)) return timer;
  }
  return "";
}

}  // namespace kbench
