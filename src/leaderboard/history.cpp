#include "leaderboard/history.hpp"

#include <algorithm>
#include <set>

#include "result/timing.hpp"
#include "result/variant_path.hpp"

namespace kbench {

VariantHistories make_histories(const std::vector<LeaderboardEntry>& submissions) {
  std::map<std::string, std::map<std::string, const Result*>> results_by_variant;
  std::map<std::string, std::set<std::string>> paths_by_name;
  for (const LeaderboardEntry& entry : submissions) {
    const std::string commit = entry.report->get_environment_value("git_commit");
    if (commit.empty() || !entry.result->time_us) continue;
    paths_by_name[entry.result->variant].insert(get_variant_path(*entry.result));
    const Result*& newest = results_by_variant[get_variant_path(*entry.result)][commit];
    if (newest == nullptr || entry.result->timestamp >= newest->timestamp) newest = entry.result;
  }

  VariantHistories histories;
  for (const auto& [variant, results_by_commit] : results_by_variant) {
    if (results_by_commit.size() < 2) continue;
    ResultList results;
    for (const auto& [commit, result] : results_by_commit) results.push_back(result);
    const std::string timer = find_common_timer(results);
    if (timer.empty()) continue;
    // A file is listed under its name, unless another file has had that name too.
    const std::string& name = (*std::ranges::max_element(results, {}, &Result::timestamp))->variant;
    std::vector<HistoryPoint>& points = histories[paths_by_name[name].size() == 1 ? name : variant];
    for (const auto& [commit, result] : results_by_commit) {
      points.push_back({commit, result->timestamp,
                        estimate_typical_time_us(estimate_run_times({result}, timer))});
    }
    std::ranges::stable_sort(points, {}, &HistoryPoint::timestamp);
  }
  return histories;
}

}  // namespace kbench
