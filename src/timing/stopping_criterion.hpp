// Decides when a variant has enough samples. docs/timing.md has the conditions as a table.
#pragma once

#include <vector>

namespace kbench {

struct SamplingDurations {
  double variant_s = 0;    // The time spent on this variant's launches and their checks.
  double elapsed_s = 0;    // The time since sampling began, for all variants together.
  double reference_s = 0;  // The part of `elapsed_s` spent on inputs and expected outputs.
};

// Whether the confidence interval of `times_us` is as narrow as the target for the device.
bool has_converged(const std::vector<double>& times_us, bool on_gpu);

bool should_stop_sampling(const std::vector<double>& times_us, bool on_gpu,
                          const SamplingDurations& durations);

}  // namespace kbench
