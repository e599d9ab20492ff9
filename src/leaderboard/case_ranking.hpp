// Ranks the results of many reports, separately for each case, device and set of conditions.
#pragma once

#include "result/ranking.hpp"

namespace kbench {

// One distinct program in a CaseRanking.
struct LeaderboardEntry {
  Result* result;          // The program's newest result. Only this one is ranked.
  const Report* report;    // The report that contains `result`.
  ResultList submissions;  // All results of the program, with any variant name and meta labels.

  // Returns whether the entry passed, and either is a baseline or launched a custom kernel.
  [[nodiscard]] bool is_rankable() const {
    return result->time_us && (!result->launches_only_framework_kernels || result->baseline);
  }
};

struct HistoryPoint {
  std::string commit, timestamp;
  double time_us = 0;
};

// Maps a variant to its time at each commit, oldest first.
using VariantHistories = std::map<std::string, std::vector<HistoryPoint>>;

struct CaseRanking {
  std::string device;
  std::string label;       // The problem's name and parameters.
  std::string conditions;  // The non-default flags that make results incomparable, or "".
  std::string timer;       // The timer of the GPU results.
  bool unverifiable = false;
  std::vector<LeaderboardEntry> entries;  // Sorted by compare_by_rank(). Never empty.
  VariantHistories history;

  [[nodiscard]] ResultList get_results() const;
  [[nodiscard]] const Result& get_first_result() const { return *entries.front().result; }
};

// Returns rankings sorted by device, conditions, problem and parameters. They point into `reports`,
// whose results are updated with the times, ranks and speedups that they have in the rankings.
std::vector<CaseRanking> make_case_rankings(std::vector<Report>& reports);

}  // namespace kbench
