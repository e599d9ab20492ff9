// Exports a commit's tree to a scratch directory, without modifying the work tree or its index.
#pragma once

#include <optional>

#include "util/files.hpp"

namespace kbench {

class GitTree {
 public:
  // Exports `ref` from the repository that contains `directory`. Throws UsageError if there is no
  // such repository or commit.
  GitTree(const fs::path& directory, const std::string& ref);

  [[nodiscard]] const std::string& get_commit() const { return commit_; }
  [[nodiscard]] const fs::path& get_work_tree() const { return work_tree_; }
  [[nodiscard]] fs::path get_root() const { return scratch_directory_.get_path() / "tree"; }

  // Returns whether the canonical `path` is in the work tree.
  [[nodiscard]] bool is_in_work_tree(const fs::path& path) const {
    return is_within(path, work_tree_) && !is_within(path, scratch_directory_.get_path());
  }
  // Returns the canonical path that the absolute `path` resolves to at the commit, following the
  // commit's symlinks, or std::nullopt if it did not exist. A path that never enters the work tree
  // is only canonicalized.
  [[nodiscard]] std::optional<fs::path> resolve_at_commit(const fs::path& path) const;
  // Returns the tracked files of the work tree that differ from the commit.
  [[nodiscard]] Paths list_changed_files() const;

 private:
  void retarget_symlinks() const;

  fs::path work_tree_;
  std::string commit_;
  TempDirectory scratch_directory_;
};

}  // namespace kbench
