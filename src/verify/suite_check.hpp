// KernelBench's own check, for comparison with published numbers. It never decides a verdict.
#pragma once

#include <span>

#include "verify/launcher.hpp"

namespace kbench {

// The five trials of that check, on the problem's default inputs and parameters.
std::vector<Trial> list_suite_trials(const Case& model_case);

// Whether the variant passes the suite trial that `buffers` has loaded.
bool passes_suite_trial(TrialBuffers& buffers, VariantLauncher& launcher);

// Returns those of `launchers` that pass every suite trial.
std::vector<VariantLauncher*> run_suite_check(TrialBuffers& buffers, const Case& model_case,
                                              std::vector<VariantLauncher*> launchers);

}  // namespace kbench
