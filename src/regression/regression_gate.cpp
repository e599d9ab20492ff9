#include "regression/regression_gate.hpp"

#include <algorithm>
#include <set>

#include "regression/build_command.hpp"
#include "regression/conditions.hpp"
#include "regression/matching.hpp"
#include "regression/old_variants.hpp"
#include "result/ranking.hpp"
#include "result/report_files.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

bool has_gpu_results(const Report& report) {
  return std::ranges::any_of(report.results, [](const Result& result) {
    return result.time_us && result.timer != "host";
  });
}

// Returns `request` with only the variants that produced `results`, and their old versions.
EvaluationRequest select_for_rerun(EvaluationRequest request,
                                   const std::vector<const Result*>& results) {
  std::set<std::string> selected_keys;  // A suite can list one case in several jobs.
  for (CaseRequest& case_request : request.cases) {
    const Case& timed_case = case_request.get_timed_case();
    std::erase_if(case_request.variants, [&](const Variant& variant) {
      const auto it = std::ranges::find_if(results, [&](const Result* result) {
        return result->variant == variant.name &&
               result->problem_hash == timed_case.problem->hash &&
               Values(result->params.begin(), result->params.end()) == timed_case.values;
      });
      return it == results.end() ||
             !selected_keys.insert(get_case_key(**it) + variant.get_label()).second;
    });
  }
  std::erase_if(request.cases,
                [](const CaseRequest& case_request) { return case_request.variants.empty(); });
  request.options.seeds.resize(1);
  request.options.settings.sanitize = false;
  request.options.profile_directory.clear();
  return request;
}

void recompute_ranks(Report& report) {
  for (const ResultList& ranking : group_results_by_case(report)) {
    std::vector<Result*> results;
    for (const Result* result : ranking)
      results.push_back(&report.results[result - report.results.data()]);
    assign_ranks(results);
  }
}

// A failure in a rerun replaces the earlier result.
void record_reruns(const std::vector<Result>& reruns, Report& report) {
  const auto get_key = [](const Result& result) { return get_case_key(result) + result.variant; };
  for (const Result& rerun : reruns) {
    const auto it = std::ranges::find(report.results, get_key(rerun), get_key);
    if (it == report.results.end()) continue;
    if (rerun.verdict == Verdict::pass) {
      it->rerun_samples_us.push_back(rerun.samples_us);
    } else {
      *it = rerun;
    }
  }
}

std::vector<Result> remove_old_results(std::vector<Result>& results) {
  const auto old_range = std::ranges::stable_partition(
      results, [](const Result& result) { return result.revision.empty(); });
  std::vector<Result> old_results(old_range.begin(), old_range.end());
  results.erase(old_range.begin(), old_range.end());
  return old_results;
}

}  // namespace

RegressionGate::RegressionGate(GateOptions options, const std::vector<Job>& jobs,
                               EvaluationRequest& request)
    : options_(std::move(options)), request_(request) {
  if (!options_.baseline.empty()) {
    baseline_files_ = find_reports({options_.baseline});
    old_reports_ = read_reports(baseline_files_);
  } else if (!options_.git_ref.empty()) {
    with_error_context("--against " + options_.git_ref, [&] {
      old_tree_.emplace(get_user_code_directory(jobs), options_.git_ref);
      if (!options_.build_command.empty())
        run_old_build_command(options_.build_command, *old_tree_);
      add_old_variants(request, jobs, *old_tree_);
    });
  }
}

void RegressionGate::require_comparable_device(const DeviceSelection& device) const {
  if (options_.baseline.empty()) return;
  if (!device.device->get_info().is_gpu() && std::ranges::any_of(old_reports_, has_gpu_results)) {
    throw MachineError("the baseline contains GPU results, but {}", device.no_gpu_reason);
  }
  // `expected_report` has the measurement conditions that this run's report will have.
  Report expected_report;
  expected_report.environment["device"] = device.device->get_info().name;
  for (const CaseRequest& case_request : request_.cases) {
    Result& result = expected_report.results.emplace_back();
    result.problem = case_request.get_timed_case().problem->name;
    result.problem_hash = case_request.get_timed_case().problem->hash;
    result.settings = request_.options.settings;
  }
  require_comparable(old_reports_, {&expected_report, 1});
}

bool RegressionGate::would_join_baseline(const fs::path& file) const {
  if (!fs::is_directory(options_.baseline) || get_extension(file) != ".json") return false;
  if (file.string().ends_with(kGbenchExtension)) return false;
  // The baseline directory may contain symlinks to other directories.
  std::set<fs::path> directories{fs::canonical(options_.baseline)};
  for (const fs::path& report : baseline_files_)
    directories.insert(fs::canonical(report.parent_path()));
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  return std::ranges::any_of(directories, [&](const fs::path& directory) {
    const fs::path relative = target.lexically_relative(directory);
    return std::ranges::none_of(relative, is_hidden);  // ".." is a hidden name too.
  });
}

void RegressionGate::extract_old_results(Report& report) {
  if (!old_tree_) return;
  old_reports_ = {{report.seed, false, report.environment, remove_old_results(report.results)}};
  recompute_ranks(report);
}

void RegressionGate::rerun_variants(Session& session, const std::vector<const Result*>& results,
                                    Report& report) {
  Report rerun_report;
  evaluate_and_append(rerun_report, session, select_for_rerun(request_, results));
  if (old_tree_) record_reruns(remove_old_results(rerun_report.results), old_reports_[0]);
  record_reruns(rerun_report.results, report);
  recompute_ranks(report);
}

std::optional<Comparison> RegressionGate::compare_until_conclusive(Session& session,
                                                                   Report& report) {
  if (old_reports_.empty()) return {};
  if (old_tree_) {
    const std::vector<Result>& old_results = old_reports_[0].results;
    if (std::ranges::count(old_results, Verdict::skipped, &Result::verdict) ==
        std::ssize(old_results)) {
      throw MachineError("nothing to compare: the old variants were {}",
                         explain_verdict(old_results.at(0)));
    }
    require_isolated_from_work_tree(old_results, *old_tree_);
  }
  for (std::size_t run_count = 1;; ++run_count) {
    Comparison comparison =
        compare_reports(old_reports_, {&report, 1}, options_.threshold, old_tree_.has_value());
    std::vector<const Result*> undecided_results;
    for (const Change& change : comparison.changes) {
      if (change.log_ratio && change.is_time_gated &&
          needs_another_run(change.status, change.new_run_count)) {
        undecided_results.push_back(change.new_result);
      }
    }
    if (undecided_results.empty() || !needs_another_run(ChangeStatus::inconclusive, run_count)) {
      if (old_tree_) {
        comparison.notes.push_back(
            fmt::format("old is {} ({})", options_.git_ref, old_tree_->get_commit()));
      }
      return comparison;
    }
    emit_message(fmt::format("kbench: measuring {} of {} again in fresh workers",
                             undecided_results.size(), comparison.changes.size()));
    rerun_variants(session, undecided_results, report);
  }
}

}  // namespace kbench
