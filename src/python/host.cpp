#include "python/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <set>

#include "build/cache.hpp"
#include "build/toolchain.hpp"
#include "python/sources.hpp"
#include "util/fingerprint.hpp"
#include "util/json.hpp"
#include "util/paths.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// kbench_adapter/opened_files.py writes this file in the scratch directory.
constexpr const char* kOpenedFilesLog = "opened-files";

// Each source has a separate cache directory, which no other source can read or modify.
fs::path create_private_cache(const Interpreter& python, const BuildSpec& build_spec,
                              const std::string& architecture, PythonRole role) {
  static const fs::path cache_root = remove_stale_entries(get_cache_directory() / "python");
  const Strings settings{python.program,
                         python.torch_version,
                         architecture,
                         join(build_spec.flags),
                         join(build_spec.defines),
                         build_spec.sources[0],
                         std::to_string(std::to_underlying(role))};
  fs::path directory = cache_root / compute_fingerprint(join(settings, "\n"),
                                                        hash_files(list_python_inputs(build_spec)));
  fs::create_directories(directory);
  fs::last_write_time(directory, fs::file_time_type::clock::now());
  return directory;
}

Strings to_path_strings(const Paths& paths) { return {paths.begin(), paths.end()}; }

Json describe_argument(const Case& problem_case, const std::string& name) {
  const Tensor* tensor = find_by_name(problem_case.problem->tensors, name);
  if (tensor == nullptr) {
    return {{"name", name}};
  }
  return {{"name", name},
          {"shape", problem_case.get_shape(*tensor)},
          {"type", kTypeNames.at(std::to_underlying(problem_case.get_type(*tensor))).name},
          {"read", tensor->is_read()},
          {"written", tensor->is_written()}};
}

}  // namespace

void grant_python_access(const Interpreter& python, const BuildSpec& build_spec, Policy& policy) {
  for (const Strings& paths : {python.prefixes, python.sys_path,
                               to_path_strings(list_python_readable_paths(build_spec))}) {
    boost::push_back(policy.readable_paths, paths);
  }
  policy.readable_paths.push_back(get_library_directory());
  policy.listable_directories.push_back(build_spec.sources[0].parent_path());
  policy.variables["PYTHONPATH"] = python.format_pythonpath();
  policy.variables["USER"] = "kbench";  // The password file cannot be read.
}

Paths list_opened_files(const Interpreter& python, const Policy& policy) {
  const fs::path log = policy.scratch_directory / kOpenedFilesLog;
  if (!fs::is_regular_file(fs::symlink_status(log))) return {};
  const Paths directories = python.list_user_directories();
  std::set<fs::path> files;
  for (const std::string& line : split(read_file(log), "\n")) {
    // The worker is not trusted, so it cannot have the judge read a file outside `directories`.
    std::error_code error;
    const fs::path canonical_path = fs::weakly_canonical(line, error);
    if (std::ranges::any_of(directories,
                            [&](const auto& root) { return is_within(canonical_path, root); })) {
      files.insert(line);
    }
  }
  return {files.begin(), files.end()};
}

Strings configure_python_host(const Interpreter& python, const BuildSpec& build_spec,
                              const std::string& architecture, PythonRole role, Policy& policy) {
  grant_python_access(python, build_spec, policy);
  const fs::path cache = create_private_cache(python, build_spec, architecture, role);
  policy.writable_paths.push_back(cache);
  if (!python.list_user_directories().empty()) {
    policy.variables["KBENCH_OPENED_FILES"] = policy.scratch_directory / kOpenedFilesLog;
  }
  // These are for extension builds. By default, nvcc may run a GCC version that it does not
  // support.
  if (const auto& compiler = find_nvcc_host_compiler(); compiler && policy.allows_gpu) {
    policy.variables["CUDA_HOME"] = get_cuda_toolkit().root;
    policy.variables["NVCC_CCBIN"] = compiler->program;
  }
  return {python.program,   "-Bu", "-m",
          "kbench_adapter", cache, role == PythonRole::reference ? "reference" : "variant"};
}

std::string make_python_context(const Variant& variant, const Case& problem_case) {
  const BuildSpec& build_spec = variant.build_spec;
  const Problem& problem = *problem_case.problem;
  Json context{{"sources", to_path_strings(build_spec.sources)},
               {"compiled", variant.uses_torch_compile},
               {"baseline", variant.is_baseline && build_spec.sources[0] == problem.torch.source},
               {"flags", build_spec.flags},
               {"defines", build_spec.defines},
               {"include_directories", to_path_strings(build_spec.include_directories)},
               {"library_directories", to_path_strings(build_spec.library_directories)},
               {"libraries", build_spec.libraries},
               {"torch", parse_json(problem.torch.calling_convention)},
               {"state",
                {{"parameter_seed", problem_case.model_state.parameter_seed},
                 {"altered_parameter", problem_case.model_state.altered_parameter},
                 {"follows_suite", problem_case.model_state.follows_suite}}},
               {"fault", nullptr},
               {"sizes", Json::array()}};
  for (const Param& param : problem.params) {
    std::visit([&](const auto& value) { context["params"][param.name] = value; },
               problem_case.values.at(param.name));
    if (param.kind == Param::Kind::size) context["sizes"].push_back(param.name);
  }
  for (const EntryPoint& entry : problem.entry_points)
    context["entries"][entry.name] = entry.arguments;
  for (const std::string& name : problem.entry_points[0].arguments) {
    context["arguments"].push_back(describe_argument(problem_case, name));
  }
  return dump_json(context);
}

Call make_python_setup_call(const Variant& variant, const Case& problem_case) {
  return {
      variant.build_spec.sources[0], kSetupName, {}, make_python_context(variant, problem_case)};
}

}  // namespace kbench
