// Distinguishes the failures that the machine caused from those of a variant.
#pragma once

#include "problem/problem.hpp"
#include "runtime/failure.hpp"

namespace kbench {

bool is_out_of_memory(const Failure& failure);

// Whether `failure` of the variant built from `build_spec` was caused by the machine: a full disk,
// a killed compiler, or a failed allocation while `is_memory_exhausted` is set.
bool is_machine_failure(const Failure& failure, const BuildSpec& build_spec,
                        bool is_memory_exhausted);

}  // namespace kbench
