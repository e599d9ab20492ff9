// --build: runs the user's own build command, with the user's environment and permissions.
#pragma once

#include "regression/git_tree.hpp"

namespace kbench {

// Both functions throw UsageError, with the tail of the output, if the shell `command` fails.

// Runs `command` in the current directory.
void run_build_command(const std::string& command);

// Runs `command` in the directory of `tree` that corresponds to the current one. It cannot read the
// files of the work tree that differ from the commit, so it cannot build the new code by accident.
void run_old_build_command(const std::string& command, const GitTree& tree);

}  // namespace kbench
