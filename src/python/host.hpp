// Configures Python as the host of a worker, and describes each case to its adapter.
#pragma once

#include "problem/case.hpp"
#include "python/interpreter.hpp"
#include "sandbox/policy.hpp"
#include "worker/protocol.hpp"

namespace kbench {

// Adds to `policy` the paths and variables that Python needs to import the sources of `build_spec`.
void grant_python_access(const Interpreter& python, const BuildSpec& build_spec, Policy& policy);

// Returns the files that a worker tried to open in the user's directories of sys.path.
Paths list_opened_files(const Interpreter& python, const Policy& policy);

// The kind of module that a Python worker loads. One source file can have each role, with a
// separate cache for each.
enum class PythonRole { variant, compiled_variant, reference };

// Returns the worker's command. Adds to `policy` the files that Python reads, and the source's
// private cache directory.
Strings configure_python_host(const Interpreter& python, const BuildSpec& build_spec,
                              const std::string& architecture, PythonRole role, Policy& policy);

// Returns the variant and the case as the JSON that kbench_adapter/case.py reads.
std::string make_python_context(const Variant& variant, const Case& problem_case);

// Preparing this call imports the variant and builds its model.
Call make_python_setup_call(const Variant& variant, const Case& problem_case);

}  // namespace kbench
