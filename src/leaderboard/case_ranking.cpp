#include "leaderboard/case_ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "leaderboard/history.hpp"
#include "result/timing.hpp"
#include "util/files.hpp"

namespace kbench {
namespace {

// --strict and --sanitize only add checks, so their results are comparable with default results.
std::string format_conditions(Settings settings) {
  settings.strict = settings.sanitize = false;
  return join(format_settings_flags(settings), " ");
}

// --meta describes the user's files, not the built-in variants of the same run.
void clear_built_in_meta(std::vector<Report>& reports) {
  const auto has_user_files = [](const Report& report) {
    return !std::ranges::all_of(report.results, &Result::built_in);
  };
  if (std::ranges::none_of(reports, has_user_files)) return;
  for (Report& report : reports) {
    for (Result& result : report.results) {
      if (result.built_in) result.meta.clear();
    }
  }
}

// Identifies a result's program without Result::fingerprint, so it does not cover included files.
std::string make_source_key(const Result& result) {
  // Built-in variants may share a file and differ only in unrecorded options, such as include
  // paths.
  const bool is_keyed_by_name = result.sources.empty() || result.built_in || result.baseline;
  std::string key = is_keyed_by_name ? result.variant : "";
  // The same text is a different program in a .cu file and in a .cpp file.
  for (const Source& source : result.sources) {
    key.append("\n").append(source.hash).append(get_extension(source.path));
  }
  for (const Strings& flags : {result.flags, format_settings_flags(result.settings)})
    key.append("\n").append(join(flags));
  return key;
}

// The newer result wins, with two exceptions: a skipped result never replaces an evaluated one, and
// a failure with any seed of a run replaces a pass with another seed of that run.
bool supersedes(const LeaderboardEntry& candidate, const LeaderboardEntry& current) {
  const Result &a = *candidate.result, &b = *current.result;
  const bool is_a_evaluated = a.verdict != Verdict::skipped,
             is_b_evaluated = b.verdict != Verdict::skipped;
  if (is_a_evaluated != is_b_evaluated) return is_a_evaluated;
  const bool is_same_run = candidate.report == current.report && a.seed != b.seed;
  if (a.is_failure() != b.is_failure() && (is_same_run || a.timestamp == b.timestamp))
    return a.is_failure();
  return a.timestamp >= b.timestamp;
}

std::vector<LeaderboardEntry> merge_by_program(const std::vector<LeaderboardEntry>& submissions) {
  std::vector<LeaderboardEntry> entries;
  std::unordered_map<std::string, std::set<std::string>> fingerprints;
  for (const LeaderboardEntry& entry : submissions) {
    const Result& result = *entry.result;
    if (!result.fingerprint.empty())
      fingerprints[make_source_key(result)].insert(result.fingerprint);
  }
  std::unordered_map<std::string, std::size_t> entry_indices;
  for (const LeaderboardEntry& entry : submissions) {
    // A result without a fingerprint is merged with the program that has the same source key, if
    // there is only one such program.
    std::string key = make_source_key(*entry.result);
    const auto it = fingerprints.find(key);
    if (it != fingerprints.end() && it->second.size() > 1) key += entry.result->fingerprint;
    const auto [index_it, is_new] = entry_indices.try_emplace(key, entries.size());
    LeaderboardEntry& current = is_new ? entries.emplace_back(entry) : entries[index_it->second];
    if (supersedes(entry, current))
      std::tie(current.result, current.report) = std::pair(entry.result, entry.report);
    current.submissions.push_back(entry.result);
  }
  return entries;
}

// Recomputes times from several runs with a common timer, and widens their intervals by the
// variation between processes. Times that all come from one run and one timer are unchanged.
void normalize_times(CaseRanking& ranking) {
  std::set<const Report*> reports;
  ResultList gpu_results;
  for (const LeaderboardEntry& entry : ranking.entries) {
    if (!entry.result->time_us) continue;
    reports.insert(entry.report);
    if (entry.result->timer != "host") gpu_results.push_back(entry.result);
  }
  std::set<std::string> reported_timers;
  for (const Result* result : gpu_results) reported_timers.insert(result->timer.value_or("events"));
  ranking.timer = join({reported_timers.begin(), reported_timers.end()}, " and ");
  if (reports.size() <= 1 && reported_timers.size() <= 1) return;

  const std::string gpu_timer = gpu_results.empty() ? "" : find_common_timer(gpu_results);
  if (!gpu_timer.empty()) ranking.timer = gpu_timer;
  for (const LeaderboardEntry& entry : ranking.entries) {
    Result& result = *entry.result;
    if (!result.time_us) continue;
    const bool keeps_timer = result.timer == "host" || gpu_timer.empty();
    const std::string timer = keeps_timer ? find_common_timer({&result}) : gpu_timer;
    if (timer.empty()) continue;
    const Estimate time = add_process_noise(estimate_run_times({&result}, timer).front(), timer);
    const double margin_us = time.compute_margin();
    result.timer = timer;
    result.time_us = time.value;
    result.time_ci_us = {std::max(0.0, time.value - margin_us), time.value + margin_us};
  }
}

// Uses the baselines in `ranking`, so that speedups and ranks are consistent.
void recompute_speedups(CaseRanking& ranking) {
  std::map<std::string, const LeaderboardEntry*> baselines;
  for (const LeaderboardEntry& entry : ranking.entries) {
    if (!entry.result->baseline || !entry.result->time_us) continue;
    const LeaderboardEntry*& current = baselines[entry.result->variant];
    if (current == nullptr || supersedes(entry, *current)) current = &entry;
  }
  for (const LeaderboardEntry& entry : ranking.entries) {
    Result& result = *entry.result;
    if (!result.time_us) continue;
    for (const auto& [name, baseline] : baselines) {
      result.speedup[name] = *baseline->result->time_us / *result.time_us;
      if (baseline->report != entry.report) result.speedup_ci.erase(name);
    }
  }
}

void rank_entries(CaseRanking& ranking) {
  std::vector<Result*> rankable_results;
  for (const LeaderboardEntry& entry : ranking.entries) {
    entry.result->rank.reset();
    if (entry.is_rankable() && !ranking.unverifiable) rankable_results.push_back(entry.result);
  }
  assign_ranks(rankable_results);
  std::ranges::stable_sort(ranking.entries, compare_by_rank, &LeaderboardEntry::result);
}

}  // namespace

ResultList CaseRanking::get_results() const {
  ResultList results;
  for (const LeaderboardEntry& entry : entries) results.push_back(entry.result);
  return results;
}

std::vector<CaseRanking> make_case_rankings(std::vector<Report>& reports) {
  clear_built_in_meta(reports);
  // The key is (device, conditions, problem, problem hash, parameter values).
  std::map<std::tuple<std::string, std::string, std::string, std::string, Values>,
           std::vector<LeaderboardEntry>>
      groups;
  for (Report& report : reports) {
    const std::string device = report.get_environment_value("device");
    for (Result& result : report.results) {
      groups[{device, format_conditions(result.settings), result.problem, result.problem_hash,
              Values(result.params.begin(), result.params.end())}]
          .push_back({&result, &report});
    }
  }
  std::map<std::string, std::set<std::string>> problem_hashes;
  for (const auto& [key, submissions] : groups)
    problem_hashes[std::get<2>(key)].insert(std::get<3>(key));

  std::vector<CaseRanking> rankings;
  for (const auto& [key, submissions] : groups) {
    const auto& [device, conditions, problem, hash, values] = key;
    CaseRanking& ranking = rankings.emplace_back(
        CaseRanking{device, format_case_label(*submissions[0].result), conditions});
    if (problem_hashes[problem].size() > 1)
      ranking.label += fmt::format(" [definition {:.8}]", hash);
    ranking.history = make_histories(submissions);
    ranking.entries = merge_by_program(submissions);
    ranking.unverifiable = std::ranges::any_of(ranking.entries, [](const LeaderboardEntry& entry) {
      return entry.result->verdict == Verdict::unverifiable;
    });
    normalize_times(ranking);
    recompute_speedups(ranking);
    rank_entries(ranking);
  }
  return rankings;
}

}  // namespace kbench
