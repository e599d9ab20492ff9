#include "runtime/build_requests.hpp"

#include <algorithm>

#include "build/toolchain.hpp"
#include "util/paths.hpp"
#include "worker/protocol.hpp"

namespace kbench {

BuildRequest make_reference_request(const Problem& problem, const Strings& architectures) {
  return {problem.reference, {kReferenceName}, "", architectures};
}

BuildRequest make_variant_request(const Problem& problem, const BuildSpec& build_spec,
                                  const std::string& dtype, const Strings& architectures) {
  Strings exports = dtype.empty() ? Strings{"solve"} : get_names(problem.entry_points);
  exports.emplace_back(kSetupName);
  return {build_spec, exports, dtype, build_spec.needs_gpu() ? architectures : Strings{}};
}

BuildRequest make_tolerance_request(const Strings& architectures) {
  return {{.sources = {get_data_directory() / "kernels/models/tolerance.cpp"}, .is_built_in = true},
          {"set_tolerances", "set_allclose_tolerances", "measure_errors"},
          "",
          architectures};
}

Strings list_missing_libraries(const BuildSpec& build_spec) {
  Strings missing_libraries = build_spec.libraries;
  std::erase_if(missing_libraries, has_library);
  return missing_libraries;
}

}  // namespace kbench
