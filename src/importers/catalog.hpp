// Loads problems and suites, by built-in name or by path.
#pragma once

#include "problem/job.hpp"

namespace kbench {

Strings list_problem_names();
Strings list_suite_names();
// The names of the built-in problems, then those of the built-in suites.
Strings list_built_in_names();

// Whether `target` is a path. Any other target is the name of a built-in problem or suite.
bool is_path_target(const std::string& target);
// Resolves `target` relative to `directory` if it is a path. A built-in name is returned unchanged.
std::string resolve_target(const fs::path& directory, const std::string& target);

// Returns the config in a problem's `directory`: problem.json, or else NAME.json, where NAME is the
// directory's name and is not the name of a built-in problem.
std::optional<fs::path> find_config(const fs::path& directory);

// Returns one job for a problem, or one job for each entry of a suite. `python_name` selects the
// interpreter that reads a PyTorch model.
std::vector<Job> load_jobs(const std::string& target, const std::string& python_name = "");

}  // namespace kbench
