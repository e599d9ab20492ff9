// Finds the cause of a wrong output, by relaunching with one condition changed at a time.
#pragma once

#include "verify/launcher.hpp"

namespace kbench {

// The shared memory of `buffers` must still contain the outputs of the launch that gave `result`.
// The same trial is loaded on return.
Failure diagnose(TrialBuffers& buffers, VariantLauncher& launcher, FillPatterns fill_patterns,
                 const LaunchOptions& options, const LaunchResult& result);

}  // namespace kbench
