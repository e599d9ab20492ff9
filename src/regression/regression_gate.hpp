// The regression gate of a live run: --baseline and --against.
#pragma once

#include <optional>

#include "engine/session.hpp"
#include "regression/comparison.hpp"
#include "regression/git_tree.hpp"

namespace kbench {

// At most one of `baseline` and `git_ref` is set. With neither, the run has no gate.
struct GateOptions {
  std::string baseline;       // A report, or a directory of reports.
  std::string git_ref;        // The commit whose variants are measured with the current ones.
  std::string build_command;  // It is run in the tree of `git_ref`.
  double threshold = kDefaultThreshold;
};

class RegressionGate {
 public:
  // Reads the baseline, or adds the old variants to `request`, which was made from `jobs`. Throws
  // UsageError if the old and new variants cannot be compared.
  RegressionGate(GateOptions options, const std::vector<Job>& jobs, EvaluationRequest& request);

  // Throws if results that are measured on `device` cannot be compared with the baseline.
  void require_comparable_device(const DeviceSelection& device) const;

  // Moves the results of the old variants from `report` into the gate.
  void extract_old_results(Report& report);

  // Compares `report` with the old results. It measures slower and inconclusive variants again, in
  // new workers, and adds those samples to `report`. Returns std::nullopt if the run has no gate.
  // The comparison points into `report` and into the gate.
  std::optional<Comparison> compare_until_conclusive(Session& session, Report& report);

  // Returns whether a later run with the same --baseline would read a report that is saved as
  // `file`.
  [[nodiscard]] bool would_join_baseline(const fs::path& file) const;
  [[nodiscard]] const Paths& get_baseline_files() const { return baseline_files_; }

 private:
  void rerun_variants(Session& session, const std::vector<const Result*>& results, Report& report);

  GateOptions options_;
  const EvaluationRequest& request_;
  Paths baseline_files_;
  std::optional<GitTree> old_tree_;
  std::vector<Report> old_reports_;
};

}  // namespace kbench
