// Compares old results with new results for the regression gate.
#pragma once

#include <algorithm>
#include <span>

#include "regression/decision.hpp"
#include "result/report.hpp"

namespace kbench {

// The statistics treat each report as a run in a separate process.
using ReportSpan = std::span<const Report>;

// The difference between the old and new results of one variant on one case.
struct Change {
  // These point into the reports, to a failed result if there is one. Null means no result.
  const Result* old_result = nullptr;
  const Result* new_result = nullptr;
  ChangeStatus status = ChangeStatus::inconclusive;
  bool is_failure = false;
  std::string note;

  // These fields are set only if both times were compared.
  std::optional<Estimate> log_ratio;
  std::string timer;
  std::size_t old_run_count = 0, new_run_count = 0;
  bool is_time_gated = true;  // Whether a slowdown fails the gate.

  std::optional<double> old_us, new_us;

  [[nodiscard]] const Result& get_latest_result() const {
    return new_result != nullptr ? *new_result : *old_result;
  }
  [[nodiscard]] bool is_warning() const {
    const bool is_suspect = status == ChangeStatus::inconclusive || status == ChangeStatus::slower;
    return !is_failure && (is_suspect || (new_result != nullptr && new_result->is_failure()));
  }
};

struct Comparison {
  std::string device;
  double threshold = kDefaultThreshold;
  std::vector<Change> changes;
  Strings notes;

  [[nodiscard]] bool has_failure() const {
    return std::ranges::any_of(changes, &Change::is_failure);
  }
};

// Throws UsageError if the reports were measured under incompatible conditions or have no
// comparable results. `is_paired` means that the old and new reports come from one interleaved run.
Comparison compare_reports(ReportSpan old_reports, ReportSpan new_reports, double threshold,
                           bool is_paired = false);

}  // namespace kbench
