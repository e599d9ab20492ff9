// Estimates the change between two times, accounting for the variation between processes.
#pragma once

#include <string_view>
#include <vector>

#include "stats/estimate.hpp"

namespace kbench {

// Estimates of the same time in µs, one from each process.
using RunEstimates = std::vector<Estimate>;

// Returns the standard deviation of `time_us` between processes, which one process cannot observe.
double predict_process_noise_us(std::string_view timer, double time_us);

// Returns `run` with the between-process variation added to its standard error.
Estimate add_process_noise(const Estimate& run, std::string_view timer);

// Returns the trimmed geometric mean of `runs`. With five or more runs, one outlier has no effect.
double estimate_typical_time_us(const RunEstimates& runs);

// Estimates log(after / before). The standard error is the larger of the error predicted by
// predict_process_noise_us() and the error observed between runs. If `paired`, before[i] and
// after[i] were measured in alternation, so drift that is common to both cancels.
Estimate estimate_log_change(const RunEstimates& before, const RunEstimates& after,
                             std::string_view timer, bool paired);

}  // namespace kbench
