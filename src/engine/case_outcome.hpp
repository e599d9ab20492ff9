// The values that the stages returned for one case. Only the case's evaluator writes them.
#pragma once

#include "engine/pending_case.hpp"
#include "timing/telemetry.hpp"
#include "timing/timing_samples.hpp"
#include "verify/verification.hpp"

namespace kbench {

struct VariantOutcome {
  const PendingVariant* pending;
  std::optional<Failure> failure;
  Dependencies dependencies;  // The files that its build read. Empty if it was never loaded.
  VerificationResult verification;
  std::optional<bool> passes_suite_check;
  TimingSamples timing;
  std::optional<std::string> profile_file;
  Strings warnings;

  [[nodiscard]] bool is_timed() const { return !failure && !timing.samples.empty(); }
};

struct CaseOutcome {
  explicit CaseOutcome(const PendingCase& pending_case);

  // The time of the slowest limit probe, if all were timed and `variant` runs on their device.
  [[nodiscard]] std::optional<double> get_limit_us(const VariantOutcome& variant,
                                                   Timer timer) const;

  const PendingCase* pending;
  Dependencies reference_dependencies;
  std::vector<VariantOutcome> variants, probes;  // In the order of `pending`.
  DeviceTelemetry telemetry;
};

}  // namespace kbench
