// Converts a config to a Problem, and checks what the schema cannot: that names and files exist.
#pragma once

#include "problem/problem.hpp"
#include "util/json.hpp"

namespace kbench {

// Paths in the config are relative to `directory`.
Problem read_problem(const Json& config, const fs::path& directory);

}  // namespace kbench
