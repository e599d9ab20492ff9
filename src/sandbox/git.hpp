// Runs git as a child process.
#pragma once

#include <expected>

#include "sandbox/process.hpp"

namespace kbench {

// Runs `git ARGUMENTS` in `directory`, and removes the final newline from its output. If
// `index_file` is not empty, git uses it instead of the repository's index. Returns an error
// message only if git cannot be started, as when it is not installed.
std::expected<ProcessResult, std::string> run_git(const fs::path& directory,
                                                  const Strings& arguments, double timeout_s,
                                                  const fs::path& index_file = {});

}  // namespace kbench
