// Uses Landlock to limit the files that this process and its children can open, and the processes
// that they can signal.
#pragma once

#include "sandbox/policy.hpp"

namespace kbench {

// Denies access to all files except system files and those that `policy` allows.
void restrict_files(const Policy& policy);

// Denies only reading `policy.hidden_paths`.
void hide_files(const Policy& policy);

}  // namespace kbench
