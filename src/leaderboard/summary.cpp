#include "leaderboard/summary.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "util/error.hpp"

namespace kbench {
namespace {

// The submissions of one group for one case.
struct Attempt {
  int source_count = 0;
  const Result* best_result = nullptr;
};

struct ScoreAccumulator {
  Score score;
  std::vector<double> speedups;
};

// Returns nullopt for a built-in variant that has none of `keys`.
std::optional<std::string> get_group_name(const Result& result, const Strings& keys) {
  Strings values;
  bool has_any_key = false;
  for (const std::string& key : keys) {
    const auto it = result.meta.find(key);
    const bool has_key = it != result.meta.end();
    has_any_key |= has_key || key == "variant";
    values.push_back(has_key ? it->second : key == "variant" ? result.variant : "(none)");
  }
  if (!has_any_key && result.built_in) return {};
  return join(values, " / ");
}

std::map<std::string, Attempt> collect_attempts(const CaseRanking& ranking, const Strings& keys) {
  std::map<std::string, Attempt> attempts;
  for (const LeaderboardEntry& entry : ranking.entries) {
    if (entry.result->baseline || entry.result->verdict == Verdict::skipped) continue;
    std::set<std::string> groups;
    for (const Result* submission : entry.submissions) {
      if (const auto group = get_group_name(*submission, keys)) groups.insert(*group);
    }
    for (const std::string& group : groups) {
      Attempt& attempt = attempts[group];
      ++attempt.source_count;
      if (attempt.best_result == nullptr && entry.is_rankable()) attempt.best_result = entry.result;
    }
  }
  return attempts;
}

std::set<std::string> collect_baseline_names(const CaseRanking& ranking) {
  std::set<std::string> names;
  for (const LeaderboardEntry& entry : ranking.entries) {
    for (const auto& [name, ratio] : entry.result->speedup) names.insert(name);
  }
  return names;
}

// Returns "" if there is no baseline. A CPU baseline of a GPU case is used only if requested,
// because a speedup of about 100x would dominate the geometric mean.
std::string select_baseline(const CaseRanking& ranking, const std::string& requested_baseline) {
  const std::set<std::string> names = collect_baseline_names(ranking);
  if (!requested_baseline.empty())
    return names.contains(requested_baseline) ? requested_baseline : "";
  if (names.contains("torch-eager")) return "torch-eager";
  const Strings libraries = list_library_baselines(ranking.get_results());
  return libraries.empty() ? "" : libraries.front();
}

Score compute_score(const ScoreAccumulator& accumulator, const Summary& summary,
                    const std::vector<double>& fast_p) {
  Score score = accumulator.score;
  score.correct_fraction = static_cast<double>(score.correct_count) / summary.case_count;
  double log_sum = 0;
  for (const double speedup : accumulator.speedups) log_sum += std::log(speedup);
  if (!accumulator.speedups.empty())
    score.geomean_speedup = std::exp(log_sum / static_cast<double>(accumulator.speedups.size()));
  if (summary.baseline_case_count == 0) return score;
  for (const double p : fast_p) {
    const auto faster_count =
        std::ranges::count_if(accumulator.speedups, [p](double ratio) { return ratio > p; });
    score.fast_p.push_back(static_cast<double>(faster_count) / summary.baseline_case_count);
  }
  return score;
}

Summary make_summary(std::span<const CaseRanking> rankings, const SummaryOptions& options) {
  Summary summary{rankings[0].device, rankings[0].conditions};
  std::map<std::string, ScoreAccumulator> accumulators;
  for (const CaseRanking& ranking : rankings) {
    if (ranking.unverifiable) summary.unverifiable_cases.push_back(ranking.label);
    // Skipped results sort last, so if the first result was skipped, all were.
    if (ranking.unverifiable || ranking.get_first_result().verdict == Verdict::skipped) continue;
    ++summary.case_count;
    const std::string baseline = select_baseline(ranking, options.baseline);
    summary.baseline_case_count += baseline.empty() ? 0 : 1;
    if (!baseline.empty() && !std::ranges::contains(summary.baselines, baseline))
      summary.baselines.push_back(baseline);
    for (const LeaderboardEntry& entry : ranking.entries) {
      if (!entry.result->time_us || entry.is_rankable()) continue;
      summary.framework_only_variants.push_back(entry.result->variant + " on " + ranking.label);
    }
    for (const auto& [group, attempt] : collect_attempts(ranking, options.keys)) {
      ScoreAccumulator& accumulator = accumulators[group];
      accumulator.score.group = group;
      ++accumulator.score.attempted_count;
      accumulator.score.max_sources_per_case =
          std::max(accumulator.score.max_sources_per_case, attempt.source_count);
      if (attempt.best_result == nullptr) continue;
      ++accumulator.score.correct_count;
      const auto speedup = attempt.best_result->speedup.find(baseline);
      if (speedup != attempt.best_result->speedup.end())
        accumulator.speedups.push_back(speedup->second);
    }
  }
  for (const auto& [group, accumulator] : accumulators)
    summary.scores.push_back(compute_score(accumulator, summary, options.fast_p));
  std::ranges::stable_sort(summary.scores, std::greater(), [](const Score& score) {
    return std::tie(score.correct_count, score.geomean_speedup);
  });
  return summary;
}

void validate_summary_options(const std::vector<CaseRanking>& rankings,
                              const SummaryOptions& options) {
  std::set<std::string> keys{"variant"}, baselines;
  for (const CaseRanking& ranking : rankings) {
    baselines.merge(collect_baseline_names(ranking));
    for (const LeaderboardEntry& entry : ranking.entries) {
      for (const Result* submission : entry.submissions) {
        for (const auto& [key, value] : submission->meta) keys.insert(key);
      }
    }
  }
  for (const std::string& key : options.keys) {
    if (keys.contains(key)) continue;
    throw UsageError("--by: no result has the meta key '{}'. {}", key,
                     format_suggestion(key, {keys.begin(), keys.end()}));
  }
  if (options.baseline.empty() || baselines.contains(options.baseline)) return;
  throw UsageError("--over: no case has the baseline '{}'. {}", options.baseline,
                   format_suggestion(options.baseline, {baselines.begin(), baselines.end()}));
}

}  // namespace

std::vector<Summary> summarize_rankings(const std::vector<CaseRanking>& rankings,
                                        const SummaryOptions& options) {
  validate_summary_options(rankings, options);
  std::vector<Summary> summaries;
  for (auto first = rankings.begin(); first != rankings.end();) {
    const auto last = std::find_if(first, rankings.end(), [&](const CaseRanking& ranking) {
      return ranking.device != first->device || ranking.conditions != first->conditions;
    });
    summaries.push_back(make_summary({first, last}, options));
    first = last;
  }
  return summaries;
}

}  // namespace kbench
