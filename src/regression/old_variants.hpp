// --against: adds each variant's version at a commit to the request, so that the samples of the old
// and the new version are interleaved.
#pragma once

#include "engine/request.hpp"
#include "regression/git_tree.hpp"

namespace kbench {

// Returns the directory of the user's first file or config, which selects the git repository.
fs::path get_user_code_directory(const std::vector<Job>& jobs);

// `request` was made from `jobs`. Each added variant has its `revision` set. Throws UsageError if
// there is no old variant, or if a problem's definition has changed since the commit.
void add_old_variants(EvaluationRequest& request, const std::vector<Job>& jobs,
                      const GitTree& tree);

// Throws UsageError if an old variant read a file of the work tree that differs from the commit.
void require_isolated_from_work_tree(const std::vector<Result>& old_results, const GitTree& tree);

}  // namespace kbench
