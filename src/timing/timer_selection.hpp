// Chooses between CUDA events and CUPTI. All variants of a case are reported on one timer.
#pragma once

#include <span>

#include "timing/timing_samples.hpp"

namespace kbench {

// False if too many launches synchronized or used another stream, which events mismeasure.
bool are_events_valid(const TimingSamples& timing);

// Returns the events timer if `prefers_events` and the events of all `timings` agree with CUPTI.
Timer select_timer(std::span<const TimingSamples* const> timings, bool prefers_events);

}  // namespace kbench
