#include "sandbox/policy.hpp"

#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "util/paths.hpp"
#include "util/resources.hpp"

namespace kbench {
namespace {

// Returns the inherited variables that only locate or describe tools and devices.
Variables get_location_variables() {
  return get_inherited_variables(
      {"PATH=", "LD_LIBRARY_PATH=", "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=", "CUDA_HOME=",
       "CUDA_PATH=", "CUDA_ROOT=", "CUDA_CACHE_", "CUDA_VERSION=", "CUDA_DRIVER_VERSION=",
       "CUBLAS_VERSION=", "CUDNN_VERSION=", "CUDA_MPS_PIPE_DIRECTORY=", "CUDA_MPS_LOG_DIRECTORY=",
       "NVCC_CCBIN=", "TRITON_LIBCUDA_PATH=", "MAX_JOBS=", "ASAN_", "UBSAN_"});
}

}  // namespace

Strings make_sandbox_command(const Policy& policy, const Strings& argv) {
  Strings arguments{get_library_directory() / "kbench-sandbox",
                    "s" + policy.scratch_directory.string()};
  for (const fs::path& path : policy.readable_paths) arguments.push_back("r" + path.string());
  for (const fs::path& path : policy.hidden_paths) arguments.push_back("h" + path.string());
  for (const fs::path& path : policy.writable_paths) arguments.push_back("w" + path.string());
  for (const fs::path& path : policy.listable_directories) arguments.push_back("l" + path.string());
  if (policy.allows_gpu) arguments.emplace_back("gpu");
  if (policy.allows_nvidia_tools) arguments.emplace_back("tool");
  if (policy.only_hides_files) arguments.emplace_back("only-hide");
  arguments.emplace_back("--");
  boost::push_back(arguments, argv);
  return arguments;
}

std::pair<Policy, Strings> parse_sandbox_arguments(const Strings& arguments) {
  Policy policy;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--") return {policy, Strings(argument + 1, arguments.end())};
    if (argument->starts_with('s')) policy.scratch_directory = argument->substr(1);
    if (argument->starts_with('r')) policy.readable_paths.emplace_back(argument->substr(1));
    if (argument->starts_with('h')) policy.hidden_paths.emplace_back(argument->substr(1));
    if (argument->starts_with('w')) policy.writable_paths.emplace_back(argument->substr(1));
    if (argument->starts_with('l')) policy.listable_directories.emplace_back(argument->substr(1));
    policy.allows_gpu |= *argument == "gpu";
    policy.allows_nvidia_tools |= *argument == "tool";
    policy.only_hides_files |= *argument == "only-hide";
  }
  return {policy, {}};
}

Variables get_inherited_variables(const Strings& prefixes) {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::any_of(prefixes,
                            [&](const auto& prefix) { return text.starts_with(prefix); })) {
      const std::size_t separator = text.find('=');
      variables.emplace(text.substr(0, separator), text.substr(separator + 1));
    }
  }
  return variables;
}

Variables get_behavior_variables() {
  Variables variables =
      get_inherited_variables({"CUDA_", "NVIDIA_TF32", "CUBLAS_", "CUDNN_", "OMP_", "GOMP_",
                               "NVCC_", "TRITON_PTXAS_PATH=", "TORCH_CUDA_ARCH_LIST="});
  for (const auto& [name, value] : get_location_variables()) variables.erase(name);
  return variables;
}

Strings make_sandbox_environment(const Policy& policy) {
  Variables variables = policy.variables;
  if (policy.only_hides_files) {
    variables.merge(get_inherited_variables());
    return format_assignments(variables);
  }
  variables.insert({{"HOME", policy.scratch_directory}, {"TMPDIR", "."}, {"LC_ALL", "C.UTF-8"}});
  variables.merge(get_behavior_variables());
  variables.merge(get_location_variables());
  // The program runs in its scratch directory, where a relative entry would not resolve.
  for (const char* name : kCompilerSearchVariables) {
    const Paths directories = get_search_path(name);
    if (directories.empty()) continue;
    variables.emplace(name, join({directories.begin(), directories.end()}, ":"));
  }
  // OpenMP sizes its pool by the affinity mask, and ignores a cgroup's CPU quota.
  if (get_cpu_count() < get_affinity_cpu_count()) {
    variables.emplace("OMP_NUM_THREADS", std::to_string(get_cpu_count()));
  }
  return format_assignments(variables);
}

int get_landlock_version() {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return static_cast<int>(std::max(0L, version));
}

std::string describe_containment() {
  const int landlock = get_landlock_version();
  const auto describe_restriction = [](const std::string& name, bool is_enforced,
                                       const std::string& mechanism) {
    return name +
           (is_enforced ? " (" + mechanism + ")" : " NOT enforced (needs " + mechanism + ")");
  };
  return join({describe_restriction("files", landlock >= 1, "Landlock"),
               describe_restriction("signals", landlock >= 6, "Landlock 6"),
               describe_restriction("network", prctl(PR_GET_SECCOMP) >= 0, "seccomp")});
}

}  // namespace kbench
