// Interprets the output of a compiler that failed.
#pragma once

#include "problem/problem.hpp"
#include "sandbox/process.hpp"

namespace kbench {

// Returns whether `diagnostics` report that a tool was killed or ran out of memory, processes or
// disk space. A message that the sources of `build_spec` themselves contain is ignored.
bool reports_exhausted_resource(const std::string& diagnostics, const BuildSpec& build_spec);

// Returns the diagnostics in `result`, starting at the first error. Throws MachineError if the
// user's source did not cause the failure: a resource was exhausted, the sandbox did not start, or
// the source is built in.
std::string explain_build_failure(const BuildSpec& build_spec, const ProcessResult& result);

}  // namespace kbench
