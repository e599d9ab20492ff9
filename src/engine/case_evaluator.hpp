// The pipeline for one case: load, verify, time, sanitize and profile.
#pragma once

#include <functional>

#include "engine/case_outcome.hpp"

namespace kbench {

// Stores each stage's result in `outcome`, and calls `before_timing` once verification is complete.
// If it throws, `outcome` holds the failures that were final, and no times.
void evaluate_case(Device& device, const RunOptions& options, CaseOutcome& outcome,
                   const std::function<void()>& before_timing);

}  // namespace kbench
