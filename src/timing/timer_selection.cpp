#include "timing/timer_selection.hpp"

#include <algorithm>
#include <cmath>

namespace kbench {
namespace {

// A busy host occasionally lets the blocking kernel time out. The estimate trims more than this.
constexpr double kMaxInvalidFraction = 0.1;
// Events agree with CUPTI if they are within the absolute or the relative difference.
constexpr double kMaxTimerDifferenceUs = 0.3;
constexpr double kMaxRelativeTimerDifference = 0.02;

bool do_timers_agree(const TimingSamples* timing) {
  const double events_us = timing->estimate_time(&Measurement::events_us).value;
  const double span_us = timing->estimate_time(&Measurement::span_us).value;
  return are_events_valid(*timing) &&
         std::fabs(events_us - span_us) <=
             std::max(kMaxTimerDifferenceUs, kMaxRelativeTimerDifference * span_us);
}

}  // namespace

bool are_events_valid(const TimingSamples& timing) {
  const auto invalid_count =
      std::ranges::count(timing.samples, false, &Measurement::is_event_time_valid);
  return static_cast<double>(invalid_count) <=
             kMaxInvalidFraction * static_cast<double>(timing.samples.size()) &&
         timing.estimate_time(&Measurement::events_us).value > 0;
}

Timer select_timer(std::span<const TimingSamples* const> timings, bool prefers_events) {
  return prefers_events && std::ranges::all_of(timings, do_timers_agree) ? &Measurement::events_us
                                                                         : &Measurement::span_us;
}

}  // namespace kbench
