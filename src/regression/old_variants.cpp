#include "regression/old_variants.hpp"

#include <algorithm>

#include "importers/catalog.hpp"
#include "problem/build_spec.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// Returns the path of the config of `problem`, or std::nullopt for a built-in problem.
std::optional<fs::path> find_user_config(const Problem& problem) {
  if (problem.reference.is_built_in) return {};
  return fs::absolute(problem.target);
}

// Returns `build_spec` with its paths resolved at the commit, or std::nullopt if the variant did
// not exist there.
std::optional<BuildSpec> resolve_build_spec(const BuildSpec& build_spec, const GitTree& tree) {
  const auto resolve_path = [&](const fs::path& path) {
    return tree.resolve_at_commit(build_spec.get_unresolved_path(path));
  };
  if (build_spec.is_built_in || !resolve_path(build_spec.sources[0])) return {};
  for (const fs::path& directory : build_spec.library_directories) {
    if (resolve_path(directory)) continue;
    throw UsageError(
        "the library directory {} does not exist at that commit; pass the command that creates it "
        "with --build, or list the library's sources in the variant",
        directory.string());
  }
  BuildSpec old_build_spec = build_spec;
  old_build_spec.unresolved_paths.clear();
  for (Paths* paths : {&old_build_spec.sources, &old_build_spec.include_directories,
                       &old_build_spec.library_directories}) {
    for (const fs::path& path : std::exchange(*paths, {})) {
      if (const auto old_path = resolve_path(path)) paths->push_back(*old_path);
    }
  }
  return old_build_spec;
}

// Returns the selected variants of the job's config at the commit, if the config existed there.
std::optional<std::vector<Variant>> load_old_config_variants(const Job& job,
                                                             const std::string& python,
                                                             const GitTree& tree) {
  const auto config = find_user_config(*job.problem);
  const auto old_config = config ? tree.resolve_at_commit(*config) : std::nullopt;
  if (!old_config || !is_within(*old_config, tree.get_root())) return {};
  const auto old_problem = load_jobs(*old_config, python).at(0).problem;
  if (old_problem->hash != job.problem->hash) {
    throw UsageError(
        "cannot compare: the definition of {} ({} or its reference) has changed since "
        "that commit. Choose a commit from after the change, or check this one without --against.",
        old_problem->name, job.problem->target);
  }
  std::vector<Variant> variants = old_problem->variants;
  std::erase_if(variants,
                [&](const Variant& variant) { return !job.selects_variant(variant.name); });
  return variants;
}

std::vector<Variant> list_old_variants(const Job& job, const RunOptions& options,
                                       const GitTree& tree) {
  const auto config_variants = load_old_config_variants(job, options.python, tree);
  std::vector<Variant> candidates = config_variants.value_or(std::vector<Variant>{});
  for (const Variant& variant : select_variants(job, options.files)) {
    if (config_variants && !variant.is_named_file) continue;
    const BuildSpec& build_spec = variant.build_spec;
    const auto is_versioned = [&](const fs::path& path) {
      return tree.resolve_at_commit(build_spec.get_unresolved_path(path)) != path;
    };
    if (std::ranges::any_of(build_spec.sources, is_versioned) ||
        std::ranges::any_of(build_spec.include_directories, is_versioned) ||
        std::ranges::any_of(build_spec.library_directories, is_versioned)) {
      candidates.push_back(variant);
    }
  }
  std::vector<Variant> old_variants;
  for (const Variant& variant : candidates) {
    if (const auto build_spec = resolve_build_spec(variant.build_spec, tree))
      old_variants.emplace_back(variant).build_spec = *build_spec;
  }
  return old_variants;
}

}  // namespace

fs::path get_user_code_directory(const std::vector<Job>& jobs) {
  for (const Job& job : jobs) {
    if (!job.files.empty()) return fs::absolute(job.files[0]).parent_path();
    if (const auto config = find_user_config(*job.problem)) return config->parent_path();
  }
  throw UsageError(
      "name a file or a config in your repository; built-in variants have no old version");
}

void add_old_variants(EvaluationRequest& request, const std::vector<Job>& jobs,
                      const GitTree& tree) {
  constexpr std::size_t kRevisionLength = 12;
  bool has_old_variant = false;
  for (std::size_t job_index = 0; job_index < jobs.size(); ++job_index) {
    for (Variant& variant : list_old_variants(jobs[job_index], request.options, tree)) {
      variant.revision = tree.get_commit().substr(0, kRevisionLength);
      variant.is_baseline = variant.is_named_file = false;
      for (CaseRequest& case_request : request.cases) {
        if (case_request.job_index == job_index) case_request.variants.push_back(variant);
      }
      has_old_variant = true;
    }
  }
  if (!has_old_variant) {
    throw UsageError("nothing to compare: that commit has none of these variants' files");
  }
}

void require_isolated_from_work_tree(const std::vector<Result>& old_results, const GitTree& tree) {
  for (const Result& result : old_results) {
    for (const auto& [path, hash] : result.dependencies) {
      // Both versions share the problem's files, and kbench may be installed in the work tree.
      if (is_within(path, get_data_directory()) ||
          std::ranges::contains(result.reference_dependencies, path, &Dependency::path))
        continue;
      const fs::path file = fs::weakly_canonical(path);
      if (!tree.is_in_work_tree(file) && !tree.is_in_work_tree(path.lexically_normal())) continue;
      if (hash == hash_file(tree.resolve_at_commit(path).value_or(""))) continue;
      throw UsageError(
          "--against: the old {} read {} from the work tree, where it differs from the commit, so "
          "the comparison is invalid. Refer to that file by a relative path or through -I or -L, "
          "not "
          "by an absolute path or an environment variable.",
          result.variant, file.string());
    }
  }
}

}  // namespace kbench
