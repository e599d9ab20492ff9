// Profiles one launch of a variant with Nsight Compute.
#pragma once

#include <expected>

#include "verify/launcher.hpp"

namespace kbench {

// Throws MachineError if Nsight Compute is not installed.
fs::path get_profiler_program();

// Launches `trial` in a new worker like that of `worker_spec`, and saves the report as `file`.
// The error is the start of the profiler's log.
std::expected<void, std::string> save_profile(TrialBuffers& buffers, const Trial& trial,
                                              const VariantLauncher& launcher,
                                              const WorkerSpec& worker_spec, const fs::path& file);

}  // namespace kbench
