// Scores across problems: fraction correct, geometric mean speedup and KernelBench's fast_p.
#pragma once

#include "leaderboard/case_ranking.hpp"

namespace kbench {

struct SummaryOptions {
  Strings keys{"variant"};  // The meta keys to group by; "variant" is the variant's name.
  std::string baseline;     // If empty, it is selected for each case; see docs/leaderboards.md.
  std::vector<double> fast_p{1, 2};
};

struct Score {
  std::string group;
  int attempted_count = 0, correct_count = 0;  // Both count cases.
  int max_sources_per_case = 0;
  double correct_fraction = 0;
  std::optional<double> geomean_speedup;  // Includes only the correct cases.
  std::vector<double> fast_p;             // Empty if no case has the baseline.
};

// Summarizes the rankings that have the same device and conditions.
struct Summary {
  std::string device, conditions;
  int case_count = 0;
  int baseline_case_count = 0;  // The number of cases that have a baseline.
  Strings baselines;
  std::vector<Score> scores;  // Sorted from best to worst.
  Strings unverifiable_cases;
  Strings framework_only_variants;  // Passes that launched only a framework's kernels.
};

// Throws UsageError if `options` names a meta key or a baseline that no result has.
std::vector<Summary> summarize_rankings(const std::vector<CaseRanking>& rankings,
                                        const SummaryOptions& options);

}  // namespace kbench
