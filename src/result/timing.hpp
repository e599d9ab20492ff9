// Estimates the time of stored results from the samples of a given timer.
#pragma once

#include "result/ranking.hpp"
#include "stats/change.hpp"

namespace kbench {

// Returns one estimate for each worker process, or none if `timer` did not measure `results`.
// `results` are passing results from one report: one variant on one case, with seeds that share a
// worker.
RunEstimates estimate_run_times(const ResultList& results, const std::string& timer);

// Returns the least noisy timer that measured all of the passing `results`, or "" if none did.
std::string find_common_timer(const ResultList& results);

}  // namespace kbench
