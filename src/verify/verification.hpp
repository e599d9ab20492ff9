// The verification stage: checks variants on every trial of a case, before any is timed.
#pragma once

#include <limits>
#include <span>

#include "verify/launcher.hpp"

namespace kbench {

struct VerificationResult {
  // The wall time of the fastest launch at the timed shape.
  double min_wall_us = std::numeric_limits<double>::infinity();
  Strings libraries;  // The CUDA libraries that the variant loaded.
};

// Returns one result for each of `launchers`. They share each trial's expected outputs, and a
// variant that fails is not launched again. `before_trial` is called before each trial is loaded.
std::vector<VerificationResult> verify_variants(TrialBuffers& buffers,
                                                const std::vector<Trial>& trials,
                                                std::span<VariantLauncher* const> launchers,
                                                bool hot_cache, const FailureHandler& on_failure,
                                                const std::function<void()>& before_trial);

}  // namespace kbench
