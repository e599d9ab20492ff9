// Tracks each variant's time across commits.
#pragma once

#include "leaderboard/case_ranking.hpp"

namespace kbench {

// `submissions` are all results of one ranking, including superseded ones. A variant has a history
// if it passed at two or more commits. At each commit, its newest result is used.
VariantHistories make_histories(const std::vector<LeaderboardEntry>& submissions);

}  // namespace kbench
