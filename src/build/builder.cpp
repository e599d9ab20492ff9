#include "build/builder.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <functional>
#include <set>

#include "build/diagnostics.hpp"
#include "build/includes.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"
#include "util/resources.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr std::uintmax_t kCacheLimitBytes = std::uintmax_t{2} << 30;

fs::path get_entries_directory() { return get_cache_directory() / "builds"; }

fs::path get_cache_entry(const BuildSpec& build_spec, const BuildSteps& steps) {
  // -march=native depends on the CPU.
  static const std::string cpu_features = read_proc_field("/proc/cpuinfo", "flags");
  Strings key{cpu_features, hash_file_metadata(steps.commands[0][0])};
  for (const auto& [name, text] : steps.files) key.push_back(text);
  for (const Strings& command : steps.commands) boost::push_back(key, command);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    key.push_back(get_environment_variable(name));
  }
  boost::push_back(key, get_compiler_search_directories());
  // A new header can shadow one that an earlier build read.
  boost::push_back(key, list_build_readable_paths(build_spec));
  boost::push_back(key, list_searchable_headers(build_spec));
  return get_entries_directory() / hash_text(join(key, "\n"));
}

// Returns the input files that the make rules in `build_directory` list.
BuildInputs collect_inputs(const BuildSpec& build_spec, const BuildSteps& steps,
                           const fs::path& build_directory) {
  Paths toolchain_directories{"/usr/include", "/usr/lib", "/lib", "/lib64"};
  for (const fs::path& directory : steps.toolchain_directories) {
    if (directory.empty()) continue;
    boost::push_back(toolchain_directories, Paths{directory, fs::weakly_canonical(directory)});
  }
  const fs::path data_directory = get_data_directory();
  BuildInputs inputs{build_spec.sources, {}};
  std::set<std::string> visited(build_spec.sources.begin(), build_spec.sources.end());
  for (const fs::path& rule_file : list_directory(build_directory, OnUnreadable::fail)) {
    if (rule_file.extension() != ".d") continue;
    for (const fs::path& file : parse_dependencies(read_file(rule_file))) {
      if (!visited.insert(file).second || !fs::is_regular_file(file)) continue;
      const fs::path normalized = file.lexically_normal();
      const bool is_toolchain =
          !is_within(normalized, data_directory) &&
          std::ranges::any_of(toolchain_directories, [&](const auto& directory) {
            return is_within(normalized, directory);
          });
      (is_toolchain ? inputs.toolchain_files : inputs.program_files).push_back(file);
    }
  }
  return inputs;
}

// Returns one directory for each architecture of `request`, or one for the CPU.
Paths list_prebuilt_directories(const BuildRequest& request) {
  if (request.architectures.empty()) return {get_prebuilt_directory(request, "")};
  Paths directories;
  for (const std::string& architecture : request.architectures) {
    directories.push_back(get_prebuilt_directory(request, architecture));
  }
  return directories;
}

std::optional<Module> find_prebuilt_module(const BuildRequest& request) {
  std::optional<Module> module;
  if (!request.build_spec.is_built_in) return module;
  for (const fs::path& directory : list_prebuilt_directories(request)) {
    if (module = find_module(directory); !module) break;
  }
  return module;
}

// The first directory gets a copy of `module`, and the others get symlinks to that copy.
void install_prebuilt_module(const Module& module, const Paths& directories) {
  BuildInputs inputs;
  for (const Dependency& dependency : module.dependencies) {
    if (!is_within(dependency.path, get_data_directory())) continue;
    inputs.program_files.push_back(dependency.path.lexically_relative(get_data_directory()));
  }
  fs::path installed_file;
  for (const fs::path& directory : directories) {
    fs::remove_all(directory);
    fs::create_directories(directory);
    const fs::path file = directory / "module.so";
    if (installed_file.empty()) {
      fs::copy_file(module.path, file);
      installed_file = store_module(directory, file, inputs).path;
    } else {
      fs::create_symlink(installed_file.lexically_relative(directory), file);
      store_module(directory, file, inputs);
    }
  }
}

}  // namespace

Build Build::from_module(const Module& module) {
  std::promise<Module> promise;
  promise.set_value(module);
  return {module.path.parent_path(), promise.get_future(), nullptr};
}

bool Build::is_done() const {
  return module_future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

const Module& Build::wait() const {
  while (module_future.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    emit_progress(fmt::format("compiling: {} of {} modules are built", counts->finished.load(),
                              counts->started.load()));
    throw_if_interrupted();
  }
  // A signal to the whole job also kills the compiler, which must not be reported as a failure.
  throw_if_interrupted();
  return module_future.get();
}

Builder::Builder(fs::path scratch_directory, Paths hidden_paths)
    : scratch_directory_(std::move(scratch_directory)),
      hidden_paths_(std::move(hidden_paths)),
      idle_cpus_(get_cpu_count()) {}

Builder::~Builder() {
  stop_.request_stop();
  for (const auto& [entry, memoized] : builds_) memoized.build.module_future.wait();
  for (const Build& build : superseded_builds_) build.module_future.wait();
  if (has_stored_module_) trim_cache(get_entries_directory(), kCacheLimitBytes);
}

bool Builder::MemoizedBuild::is_up_to_date(const BuildSpec& build_spec) const {
  if (!build.is_done()) return !is_any_modified_since(list_possible_inputs(build_spec), start_time);
  Module module;
  try {
    module = build.module_future.get();
  } catch (const std::exception&) {
    return false;  // The machine failed, as when its disk was full, so the build is retried.
  }
  if (!module.path.empty()) {
    const std::optional<Module> cached = find_module(build.directory);
    return cached && cached->path == module.path;
  }
  return std::ranges::all_of(module.dependencies, [](const Dependency& dependency) {
    return hash_file(dependency.path) == dependency.hash;
  });
}

Build Builder::start(const BuildRequest& request) {
  if (const auto module = find_prebuilt_module(request)) return Build::from_module(*module);
  const BuildSpec& build_spec = request.build_spec;
  const BuildSteps steps = plan_build(request);
  const fs::path entry = get_cache_entry(build_spec, steps);
  if (const auto it = builds_.find(entry); it != builds_.end()) {
    if (it->second.is_up_to_date(build_spec)) return it->second.build;
    std::erase_if(superseded_builds_, std::mem_fn(&Build::is_done));
    superseded_builds_.push_back(it->second.build);
  }
  fs::create_directories(entry);
  ++counts_->started;
  const auto find_or_compile = [=, this] {
    const std::optional<Module> cached = find_module(entry);
    Module module = cached ? *cached : compile(build_spec, steps, entry);
    ++counts_->finished;
    return module;
  };
  const auto start_time = fs::file_time_type::clock::now();
  Build build{entry, std::async(std::launch::async, find_or_compile), counts_};
  builds_[entry] = {build, start_time};
  return build;
}

void Builder::wait_for_all() const {
  for (const auto& [entry, memoized] : builds_) std::ignore = memoized.build.wait();
}

Module Builder::compile(const BuildSpec& build_spec, const BuildSteps& steps,
                        const fs::path& entry) {
  idle_cpus_.acquire();
  const std::shared_ptr<void> cpu_guard(nullptr, [this](void*) { idle_cpus_.release(); });
  if (stop_.stop_requested()) return {};
  const TempDirectory directory(scratch_directory_);
  for (const auto& [name, text] : steps.files) write_file(directory.get_path() / name, text);
  // The start time comes from the file system's clock, which is coarser than now().
  const auto start_time = fs::last_write_time(directory.get_path()) + std::chrono::nanoseconds(1);

  Policy policy{list_build_readable_paths(build_spec), hidden_paths_, directory.get_path()};
  boost::push_back(policy.readable_paths, steps.toolchain_directories);
  boost::push_back(policy.readable_paths, get_compiler_search_directories());
  policy.readable_paths.push_back(get_data_directory() / "kernels");
  for (const Strings& command : steps.commands) {
    const ProcessResult result = run_process({command, policy}, kBuildTimeoutS, stop_.get_token());
    if (result.status == 0) continue;
    const Paths inputs = list_possible_inputs(build_spec);
    Module failure{{}, explain_build_failure(build_spec, result), hash_files(inputs)};
    if (is_any_modified_since(inputs, start_time)) {
      // The compiler may have read older contents, so this hash must match no version of the file.
      failure.dependencies[0].hash = hash_text(directory.get_path().string());
    }
    return failure;
  }
  has_stored_module_ = true;
  return store_module(entry, directory.get_path() / "module.so",
                      collect_inputs(build_spec, steps, directory.get_path()), start_time);
}

void prebuild_modules(const std::vector<BuildRequest>& requests) {
  const TempDirectory scratch_directory(get_cache_directory() / "scratch");
  Builder builder(scratch_directory.get_path(), {});
  std::vector<Build> builds;
  builds.reserve(requests.size());
  for (const BuildRequest& request : requests) builds.push_back(builder.start(request));
  std::set<fs::path> current_directories;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Paths directories = list_prebuilt_directories(requests[i]);
    current_directories.insert(directories.begin(), directories.end());
    if (!find_prebuilt_module(requests[i])) install_prebuilt_module(builds[i].wait(), directories);
  }
  for (const fs::path& directory :
       list_directory(get_library_directory() / "modules", OnUnreadable::fail)) {
    if (!current_directories.contains(directory)) fs::remove_all(directory);
  }
}

}  // namespace kbench
