#pragma once

#include <ranges>
#include <vector>

#include "device/measurement.hpp"
#include "stats/estimate.hpp"

namespace kbench {

// The field of Measurement that a time is read from: CUDA events or the CUPTI span.
using Timer = double Measurement::*;

// The result of the timing stage for one variant.
struct TimingSamples {
  std::vector<Measurement> samples;
  std::vector<Measurement> warm_up_samples;   // These are taken without the blocking kernel.
  double max_abs_diff = 0, max_rel_diff = 0;  // Over launches on the timed shape and input family.

  [[nodiscard]] std::vector<double> get_times_us(Timer timer) const {
    const auto times_us = samples | std::views::transform(timer);
    return {times_us.begin(), times_us.end()};
  }
  [[nodiscard]] Estimate estimate_time(Timer timer) const {
    return estimate_trimmed_mean(get_times_us(timer));
  }
  // A long call has no warm-up samples, and the blocking kernel adds little to its wall time.
  [[nodiscard]] const std::vector<Measurement>& get_host_samples() const {
    return warm_up_samples.empty() ? samples : warm_up_samples;
  }
};

}  // namespace kbench
