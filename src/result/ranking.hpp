// Groups results by case, and ranks them.
#pragma once

#include <span>

#include "result/report.hpp"

namespace kbench {

// Returns the problem's name and parameters, for example "softmax n=1000000 dtype=f32".
std::string format_case_label(const Result& result);
// Returns the verdict, cause and reason, for example "wrong (precision): 3 outputs differ".
std::string explain_verdict(const Result& result);
// Returns the command-line flags for the `settings` that differ from the defaults.
Strings format_settings_flags(const Settings& settings);
// Returns the result's non-default settings and recorded environment variables, on one line.
std::string describe_settings(const Result& result);

// Sets the rank of each timed result. A result shares a rank if its confidence interval overlaps
// that of the fastest result with that rank.
void assign_ranks(std::span<Result> results);
void assign_ranks(const std::vector<Result*>& results);

using ResultList = std::vector<const Result*>;

// Orders ranked results first, then unranked passes, then failures, then skipped results.
bool compare_by_rank(const Result* a, const Result* b);
// Returns the baselines of one case's `results`, fastest first, except PyTorch's. If the case was
// timed on a GPU, CPU baselines are omitted too.
Strings list_library_baselines(const ResultList& results);
// Returns one list for each case and seed, in run order. Each list is sorted by compare_by_rank().
std::vector<ResultList> group_results_by_case(const Report& report);

}  // namespace kbench
