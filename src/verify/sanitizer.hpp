// Runs a variant under compute-sanitizer's memcheck, racecheck and initcheck.
#pragma once

#include "verify/launcher.hpp"

namespace kbench {

// Throws MachineError if compute-sanitizer is not installed.
fs::path get_sanitizer_program();

// Runs each tool in a new worker like that of `worker_spec`. `time_us` is the time of one call at
// the timed shape. Returns warnings, or throws Failure with the first error and its source line.
Strings run_sanitizers(TrialBuffers& buffers, const std::vector<Trial>& trials,
                       const VariantLauncher& launcher, const WorkerSpec& worker_spec,
                       double time_us);

}  // namespace kbench
