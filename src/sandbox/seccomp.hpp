// Uses seccomp to deny system calls that Landlock does not cover, including network access.
#pragma once

#include "sandbox/policy.hpp"

namespace kbench {

void restrict_system_calls(const Policy& policy);

}  // namespace kbench
