// Heuristics that decide from a variant's source text how to run it. No verdict depends on them.
#pragma once

#include "problem/problem.hpp"

namespace kbench {

// Whether the first source of `build_spec` is a Python file or a PyTorch extension.
bool needs_python(const BuildSpec& build_spec);

// Whether the first source is a Python file that contains Triton or CUDA code. Any other Python
// file can also run on the CPU.
bool contains_gpu_code(const BuildSpec& build_spec);

// Returns the sources, and the sibling modules, packages and CUDA files that they refer to.
Paths list_python_files(const BuildSpec& build_spec);

// Returns list_python_files(), plus an extension's include and library directories.
Paths list_python_readable_paths(const BuildSpec& build_spec);

// Returns list_python_files(), plus the headers and libraries that an extension's build may read.
Paths list_python_inputs(const BuildSpec& build_spec);

}  // namespace kbench
