#include "engine/built_in_modules.hpp"

#include <set>

#include "timing/limit_probes.hpp"

namespace kbench {

std::vector<BuildRequest> list_built_in_requests(const std::vector<Problem>& problems,
                                                 const Strings& architectures) {
  std::vector<BuildRequest> requests;
  const auto add_variant = [&](const Problem& problem, const BuildSpec& build_spec,
                               const Strings& dtypes) {
    if (build_spec.needs_gpu() && architectures.empty()) return;
    if (!list_missing_libraries(build_spec).empty()) return;
    for (const std::string& dtype : dtypes) {
      requests.push_back(make_variant_request(problem, build_spec, dtype, architectures));
    }
  };
  for (const Problem& problem : problems) {
    for (const Strings& target : {Strings{}, architectures}) {
      requests.push_back(make_reference_request(problem, target));
      requests.push_back(make_tolerance_request(target));
      for (const char* unit : {"", "fma", "tensor"}) {
        for (const Variant& probe : list_limit_probes(unit, target.empty() ? "" : target[0])) {
          add_variant(problem, probe.build_spec, {""});
        }
      }
    }
    for (const Variant& variant : problem.variants) {
      add_variant(problem, variant.build_spec,
                  variant.dtypes.empty() ? problem.dtypes : variant.dtypes);
    }
  }
  std::set<fs::path> directories;
  std::erase_if(requests, [&](const BuildRequest& request) {
    const std::string architecture = request.architectures.empty() ? "" : request.architectures[0];
    return !directories.insert(get_prebuilt_directory(request, architecture)).second;
  });
  return requests;
}

}  // namespace kbench
