#include "importers/catalog.hpp"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <ranges>

#include "build/includes.hpp"
#include "importers/model_problem.hpp"
#include "problem/build_spec.hpp"
#include "problem/document.hpp"
#include "problem/read_problem.hpp"
#include "python/sources.hpp"
#include "util/fingerprint.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

fs::path get_problem_directory() { return get_data_directory() / "configs"; }
fs::path get_suite_directory() { return get_problem_directory() / "suites"; }

Strings list_config_names(const fs::path& directory) {
  Strings names;
  for (const fs::path& file : fs::directory_iterator(directory)) {
    if (file.extension() == ".json" && file.stem() != "schema") names.push_back(file.stem());
  }
  std::ranges::sort(names);
  return names;
}

fs::path locate_target(const std::string& target) {
  if (is_path_target(target)) return find_config(target).value_or(target);
  if (std::ranges::contains(list_problem_names(), target))
    return get_problem_directory() / (target + ".json");
  if (std::ranges::contains(list_suite_names(), target))
    return get_suite_directory() / (target + ".json");
  throw UsageError("unknown problem '{}'. {}", target,
                   find_config(target) ? "For the directory, write " + target + "/"
                                       : format_suggestion(target, list_built_in_names()));
}

// Adds to `problem.hash` the other files that determine the expected output: the code that the
// reference includes or imports, and the data files of the inputs. A problem without those keeps
// its hash.
void add_definition_files(Problem& problem) {
  if (problem.reference.is_built_in) return;
  const Paths code_files = is_model(problem) ? list_python_files(problem.reference)
                                             : list_included_files(problem.reference.sources);
  Dependencies dependencies;
  for (const fs::path& file : code_files | std::views::drop(1)) {
    dependencies.push_back({file, hash_text(boost::erase_all_copy(read_file(file), "\r"))});
  }
  for (const InputFamily& family : problem.families) {
    for (const auto& [name, input] : family.inputs) {
      if (input.file.empty() || std::ranges::contains(dependencies, input.file, &Dependency::path))
        continue;
      dependencies.push_back({input.file, hash_text(read_file(input.file, SIZE_MAX))});
    }
  }
  if (!dependencies.empty()) problem.hash = compute_fingerprint(problem.hash, dependencies);
  for (const Dependency& dependency : dependencies)
    problem.definition_files.push_back(dependency.path);
}

Job make_job(Problem problem, const fs::path& file, const std::string& target) {
  problem.target = target;
  problem.definition_files = {file, problem.reference.sources[0]};
  add_definition_files(problem);
  return {std::make_shared<const Problem>(std::move(problem))};
}

// If `target` is a directory, the problem's target becomes the path of its config, `file`.
Job make_problem_job(const Json& config, const fs::path& file, const std::string& target) {
  Problem problem =
      with_error_context(file, [&] { return read_problem(config, file.parent_path()); });
  if (const fs::path& reference = problem.reference.sources[0]; !is_code_file(reference)) {
    throw UsageError(
        "{}: reference: {} is not a C++ file. A PyTorch file that defines Model, get_inputs and "
        "get_init_inputs is a problem by itself, and needs no config",
        file.string(), reference.filename().string());
  }
  return make_job(std::move(problem), file, is_path_target(target) ? file.string() : target);
}

// `job_cache` maps each target that the suite has already named to its job.
Job make_suite_job(const Json& item, const fs::path& directory,
                   std::map<std::string, Job>& job_cache) {
  const std::string target = resolve_target(directory, to_unquoted_text(item["problem"]));
  if (!job_cache.contains(target)) {
    const fs::path file = locate_target(target);
    job_cache[target] = make_problem_job(read_config(file), file, target);
  }
  Job job = job_cache[target];
  const Json params = item.value("params", Json::object());
  for (const auto& [name, values] : params.items()) {
    const Param& param = get_param_by_name(*job.problem, name);
    for (const Json& value : values) {  // A scalar iterates as itself.
      parse_value(*job.problem, param, to_unquoted_text(value));
      job.sweep[name].push_back(to_unquoted_text(value));
    }
  }
  job.variants = item.value("variants", Strings{});
  for (const std::string& name : item.value("files", Strings{})) {
    require_source_extension(resolve_existing_path(directory, name));
    job.files.push_back((directory / name).lexically_normal());
  }
  return job;
}

}  // namespace

Strings list_problem_names() { return list_config_names(get_problem_directory()); }
Strings list_suite_names() { return list_config_names(get_suite_directory()); }

Strings list_built_in_names() {
  Strings names = list_problem_names();
  for (const std::string& suite : list_suite_names()) names.push_back(suite);
  return names;
}

bool is_path_target(const std::string& target) {
  return target.find_first_of("./") != std::string::npos;
}

std::string resolve_target(const fs::path& directory, const std::string& target) {
  return is_path_target(target) ? (directory / target).string() : target;
}

std::optional<fs::path> find_config(const fs::path& directory) {
  const fs::path name = get_basename(directory);
  std::error_code ignored_error;
  if (fs::exists(directory / "problem.json", ignored_error)) return directory / "problem.json";
  fs::path named_config = directory / (name.string() + ".json");
  if (fs::exists(named_config, ignored_error) &&
      !std::ranges::contains(list_problem_names(), name.string()))
    return named_config;
  return {};
}

std::vector<Job> load_jobs(const std::string& target, const std::string& python_name) {
  const fs::path file = locate_target(target);
  if (is_python_file(file)) return {make_job(read_model_problem(file, python_name), file, target)};
  std::error_code ignored_error;
  if (fs::is_directory(file, ignored_error)) {
    throw UsageError("{} contains no problem.json; pass the path of the config file", target);
  }
  if (get_extension(file) != ".json") {
    throw UsageError(
        "{} is not a problem: the first argument must be a problem name (see kbench list) "
        "or a .json config",
        target);
  }
  const Json config = read_config(file);
  if (!config.contains("cases")) return {make_problem_job(config, file, target)};
  with_error_context(file, [&] { validate_config(config, "suite"); });
  std::vector<Job> jobs;
  std::map<std::string, Job> job_cache;
  for (const Json& item : config["cases"]) {
    const std::string error_context = fmt::format("{}: cases[{}]", file.string(), jobs.size());
    jobs.push_back(with_error_context(
        error_context, [&] { return make_suite_job(item, file.parent_path(), job_cache); }));
    jobs.back().suite_file = file;
  }
  return jobs;
}

}  // namespace kbench
