// The build requests for the modules that evaluating a problem needs.
#pragma once

#include "build/steps.hpp"

namespace kbench {

// In these functions, `architectures` is empty if the judge's device is the CPU.

BuildRequest make_reference_request(const Problem& problem, const Strings& architectures);

// `dtype` is empty for a limit probe.
BuildRequest make_variant_request(const Problem& problem, const BuildSpec& build_spec,
                                  const std::string& dtype, const Strings& architectures);

// The module that sets the tolerances of a problem that is a PyTorch model.
BuildRequest make_tolerance_request(const Strings& architectures);

// The libraries of a built-in `build_spec` that this machine lacks.
Strings list_missing_libraries(const BuildSpec& build_spec);

}  // namespace kbench
