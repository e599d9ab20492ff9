#include "regression/git_tree.hpp"

#include "sandbox/git.hpp"
#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

constexpr double kGitTimeoutS = 600;

ProcessResult run_git_unchecked(const fs::path& directory, const Strings& arguments,
                                const fs::path& index_file = {}) {
  const auto result = run_git(directory, arguments, kGitTimeoutS, index_file);
  if (!result) throw MachineError("--against needs git: {}", result.error());
  return *result;
}

std::string run_git_checked(const fs::path& directory, const Strings& arguments,
                            const fs::path& index_file = {}) {
  const ProcessResult result = run_git_unchecked(directory, arguments, index_file);
  if (result.status == 0) return result.output;
  throw UsageError("git {} in {}: {}", arguments[0], directory.string(),
                   get_first_lines(result.output, 3));
}

std::string resolve_commit(const fs::path& repository, const std::string& ref) {
  const ProcessResult result = run_git_unchecked(
      repository, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (result.status == 0) return result.output;
  throw UsageError("{} has no such commit. A shallow clone must fetch it first.",
                   repository.string());
}

// `git archive` is not used, because it omits submodules and the paths marked export-ignore.
void export_tree(const fs::path& repository, const std::string& commit, const fs::path& target,
                 const fs::path& index_file) {
  fs::create_directories(target);
  run_git_checked(repository, {"read-tree", commit}, index_file);
  run_git_checked(repository, {"checkout-index", "--all", "--prefix=" + target.string() + "/"},
                  index_file);
  fs::remove(index_file);

  const ProcessResult submodule_paths = run_git_unchecked(
      repository,
      {"config", "--null", "--blob", commit + ":.gitmodules", "--get-regexp", "\\.path$"});
  if (submodule_paths.status != 0) return;
  for (const std::string& entry : split(submodule_paths.output, std::string_view("\0", 1))) {
    const std::string path = entry.substr(entry.find('\n') + 1);
    if (entry.empty() || !fs::exists(repository / path / ".git")) continue;
    const ProcessResult submodule_commit = run_git_unchecked(
        repository, {"rev-parse", "--verify", fmt::format("{}:{}", commit, path)});
    if (submodule_commit.status != 0) continue;
    if (run_git_unchecked(repository / path,
                          {"cat-file", "-e", submodule_commit.output + "^{tree}"})
            .status != 0) {
      throw UsageError(
          "the submodule {0} lacks commit {1}. A shallow clone must fetch it first: git -C {2} "
          "fetch origin {1}",
          path, submodule_commit.output, shell_quote((repository / path).string()));
    }
    export_tree(repository / path, submodule_commit.output, target / path, index_file);
  }
}

}  // namespace

GitTree::GitTree(const fs::path& directory, const std::string& ref)
    : work_tree_(fs::canonical(run_git_checked(directory, {"rev-parse", "--show-toplevel"}))),
      commit_(resolve_commit(work_tree_, ref)),
      scratch_directory_(get_cache_directory() / "scratch") {
  export_tree(work_tree_, commit_, get_root(), scratch_directory_.get_path() / "index");
  retarget_symlinks();
}

// Redirects each symlink into the work tree to the exported tree. A symlink that leaves the
// repository becomes absolute, so that it keeps its target.
void GitTree::retarget_symlinks() const {
  const fs::path root = get_root();
  Paths links;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_symlink()) links.push_back(entry);
  }
  for (const fs::path& link : links) {
    const fs::path stored_target = fs::read_symlink(link);
    if (is_within((link.parent_path() / stored_target).lexically_normal(), root)) continue;
    fs::path target = (work_tree_ / link.lexically_relative(root).parent_path() / stored_target)
                          .lexically_normal();
    if (is_in_work_tree(target)) target = root / target.lexically_relative(work_tree_);
    fs::remove(link);
    fs::create_symlink(target, link);
  }
}

std::optional<fs::path> GitTree::resolve_at_commit(const fs::path& path) const {
  std::error_code error;
  fs::path resolved;
  for (const fs::path& name : path) {
    if (name == ".." && resolved == get_root()) resolved = work_tree_;
    resolved = fs::canonical(resolved / name, error);
    if (!error && is_in_work_tree(resolved))
      resolved = fs::canonical(get_root() / resolved.lexically_relative(work_tree_), error);
    if (!error) continue;
    // The old and the new variant share an untracked symlink to a directory outside the work tree.
    const fs::path current = fs::canonical(path, error);
    return error || is_in_work_tree(current) ? std::nullopt : std::optional(current);
  }
  return resolved;
}

Paths GitTree::list_changed_files() const {
  Paths files;
  const std::string names =
      run_git_checked(work_tree_, {"diff-index", "--name-only", "-z", commit_, "--"});
  for (const std::string& name : split(names, std::string_view("\0", 1))) {
    if (!name.empty()) files.push_back(work_tree_ / name);
  }
  return files;
}

}  // namespace kbench
