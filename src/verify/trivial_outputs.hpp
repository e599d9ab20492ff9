// Detects a case whose check accepts an output that needs no computation.
#pragma once

#include <optional>

#include "verify/trial_buffers.hpp"

namespace kbench {

// Describes an output that passes every one of `trials` without solving the problem, such as
// "all zeros". All `trials` must have the same parameters.
std::optional<std::string> find_passing_trivial_output(TrialBuffers& buffers,
                                                       const std::vector<Trial>& trials);

}  // namespace kbench
