// The files that a run reads, which none of its outputs may replace.
#pragma once

#include "cli/run_flags.hpp"

namespace kbench {

// Returns the inputs that are known before the run: configs, suites, data files, sources and the
// files that they include.
Paths list_input_files(const RunArguments& run_arguments);

// Returns the files that the compilers and Python read during the run.
Paths list_dependencies(const Report& report);

}  // namespace kbench
