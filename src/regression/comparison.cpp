#include "regression/comparison.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "regression/conditions.hpp"
#include "regression/matching.hpp"
#include "result/timing.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// The results of one variant on one case, in the old reports or in the new.
struct ResultSet {
  std::map<const Report*, ResultList> passing_results;
  // A failure takes precedence over a pass, and a pass over a skip.
  const Result* representative_result = nullptr;

  void add_result(const Report& report, const Result& result) {
    if (result.verdict == Verdict::pass) passing_results[&report].push_back(&result);
    const auto get_priority = [](const Result& candidate) {
      return candidate.is_failure() ? 2 : candidate.time_us ? 1 : 0;
    };
    if (representative_result == nullptr ||
        get_priority(result) > get_priority(*representative_result))
      representative_result = &result;
  }

  [[nodiscard]] bool has_passed() const {
    return representative_result != nullptr && representative_result->time_us;
  }

  [[nodiscard]] RunEstimates get_runs(const std::string& timer) const {
    RunEstimates all_runs;
    for (const auto& [report, results] : passing_results) {
      std::ranges::copy(estimate_run_times(results, timer), std::back_inserter(all_runs));
    }
    return all_runs;
  }
};

struct ResultPair {
  ResultSet old_side, new_side;
};

// Returns the pairs in the order of the new results, followed by the old results without a match.
std::vector<ResultPair> pair_results(ReportSpan old_reports, ReportSpan new_reports,
                                     bool is_paired) {
  const ResultMatcher matcher(old_reports, new_reports, is_paired);
  std::vector<ResultPair> pairs;
  std::map<std::string, std::size_t> index_by_key;
  for (const auto& [reports, side] :
       {std::pair{new_reports, &ResultPair::new_side}, {old_reports, &ResultPair::old_side}}) {
    for (const Report& report : reports) {
      for (const Result& result : report.results) {
        const auto [it, is_new] = index_by_key.try_emplace(matcher.get_key(result), pairs.size());
        if (is_new) pairs.emplace_back();
        (pairs[it->second].*side).add_result(report, result);
      }
    }
  }
  return pairs;
}

void compare_times(const ResultPair& pair, bool is_paired, Change& change) {
  ResultList passing_results;
  for (const ResultSet* side : {&pair.old_side, &pair.new_side}) {
    for (const auto& [report, results] : side->passing_results) {
      boost::push_back(passing_results, results);
    }
  }
  change.timer = find_common_timer(passing_results);
  if (change.timer.empty()) {
    change.note = "the old and new results have no timer in common, so the times were not compared";
    return;
  }
  const RunEstimates old_runs = pair.old_side.get_runs(change.timer);
  const RunEstimates new_runs = pair.new_side.get_runs(change.timer);
  change.log_ratio = estimate_log_change(old_runs, new_runs, change.timer, is_paired);
  change.old_us = estimate_typical_time_us(old_runs);
  change.new_us = estimate_typical_time_us(new_runs);
  change.old_run_count = old_runs.size();
  change.new_run_count = new_runs.size();

  if (change.timer != "host") return;
  const Report& old_report = *pair.old_side.passing_results.begin()->first;
  const Report& new_report = *pair.new_side.passing_results.begin()->first;
  const bool is_gpu = !new_report.get_environment_value("architecture").empty();
  if (is_gpu &&
      old_report.get_environment_value("cpu") != new_report.get_environment_value("cpu")) {
    change.is_time_gated = false;
    change.note = "the old and new results ran on different CPUs, so the time is not gated";
  } else if (is_gpu && change.new_result->baseline) {
    change.is_time_gated = false;
    change.note = "the time of a CPU baseline is not gated in a GPU comparison";
  }
}

Change make_change(const ResultPair& pair, bool is_paired) {
  Change change{pair.old_side.representative_result, pair.new_side.representative_result};
  if (change.old_result != nullptr) change.old_us = change.old_result->time_us;
  if (change.new_result != nullptr) change.new_us = change.new_result->time_us;
  if (pair.old_side.has_passed() && pair.new_side.has_passed()) {
    compare_times(pair, is_paired, change);
  } else if (pair.old_side.has_passed()) {
    change.is_failure = true;
    change.status = change.new_result == nullptr      ? ChangeStatus::removed
                    : change.new_result->is_failure() ? ChangeStatus::broken
                                                      : ChangeStatus::skipped;
    change.note = change.new_result == nullptr
                      ? "previously passed, and now has no result"
                      : "previously passed, and is now " + explain_verdict(*change.new_result);
  } else if (pair.new_side.has_passed()) {
    const bool was_failing = change.old_result != nullptr && change.old_result->is_failure();
    change.status = was_failing ? ChangeStatus::fixed : ChangeStatus::added;
    if (was_failing) change.note = "previously " + explain_verdict(*change.old_result);
  } else {
    change.status = change.old_result == nullptr ? ChangeStatus::added : ChangeStatus::not_passing;
    change.note = explain_verdict(change.get_latest_result());
  }
  return change;
}

void require_comparable_results(const std::vector<Change>& changes) {
  const auto was_compared = [](const Change& change) {
    // An old build error does not count, because its cause may be a file that was never committed.
    const bool was_fixed =
        change.status == ChangeStatus::fixed && change.old_result->verdict != Verdict::build_error;
    return change.log_ratio || was_fixed || (change.is_failure && change.new_result != nullptr);
  };
  if (std::ranges::any_of(changes, was_compared)) return;
  Strings examples;
  for (const Change& change : changes) {
    constexpr std::size_t kMaxExampleCount = 6;
    if (examples.size() == kMaxExampleCount) break;
    examples.push_back(
        fmt::format("\n  {} {}: {}{}{}", format_case_label(change.get_latest_result()),
                    change.get_latest_result().variant, get_status_name(change.status),
                    change.note.empty() ? "" : "; ", change.note));
  }
  throw UsageError(
      "no comparable results: no (problem, params, variant) that passed in the old reports has a "
      "result in the new reports. Run the same cases and variants on both sides.{}",
      join(examples, ""));
}

}  // namespace

Comparison compare_reports(ReportSpan old_reports, ReportSpan new_reports, double threshold,
                           bool is_paired) {
  require_comparable(old_reports, new_reports);
  Comparison comparison{new_reports.front().get_environment_value("device"),
                        threshold,
                        {},
                        list_changed_conditions(old_reports, new_reports)};
  std::vector<Change>& changes = comparison.changes;
  for (const ResultPair& pair : pair_results(old_reports, new_reports, is_paired))
    changes.push_back(make_change(pair, is_paired));
  require_comparable_results(changes);

  const auto is_gated = [](const Change& change) {
    return change.log_ratio && change.is_time_gated;
  };
  const std::size_t gated_count =
      std::max<std::size_t>(1, std::ranges::count_if(changes, is_gated));
  for (Change& change : changes) {
    if (!change.log_ratio) continue;
    const Decision decision = classify_change(*change.log_ratio, threshold, gated_count);
    change.status = decision.status;
    change.is_failure = decision.is_failure && change.is_time_gated;
    if (change.is_failure && change.status == ChangeStatus::inconclusive) {
      change.note = "the estimate exceeds twice the threshold";
    }
    if (!change.is_failure && !change.is_warning()) change.note.clear();
  }
  return comparison;
}

}  // namespace kbench
