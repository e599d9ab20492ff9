// Finds a parameter or buffer of a PyTorch model that a wrong solution does not read.
#pragma once

#include "verify/launcher.hpp"
#include "verify/trial_buffers.hpp"

namespace kbench {

// Changes one parameter at a time, and returns the first that changes the expected output but not
// the solution's. It compares the tensor at `tensor_index` starting at `first_index`, and times
// out after a few seconds. The same trial is loaded on return.
std::optional<std::string> find_ignored_parameter(TrialBuffers& buffers, VariantLauncher& launcher,
                                                  std::size_t tensor_index, Index first_index);

}  // namespace kbench
