#include "regression/decision.hpp"

#include <cmath>

namespace kbench {
namespace {

// Two runs can agree by chance, so three are needed to estimate the variance between runs.
constexpr std::size_t kMinRunsForRegression = 3;
// With this many runs, an outlier can be trimmed.
constexpr std::size_t kMaxRunCount = 6;

}  // namespace

Decision classify_change(const Estimate& log_ratio, double threshold,
                         std::size_t comparison_count) {
  const double log_threshold = std::log1p(threshold);
  const double magnitude = std::fabs(log_ratio.value);
  // Bonferroni's correction. `same` needs none: a suite is the same only if each of its times is.
  const double confidence = 1 - (1 - kConfidence) / static_cast<double>(comparison_count);
  if (magnitude > log_threshold && magnitude > log_ratio.compute_margin(confidence)) {
    return log_ratio.value > 0 ? Decision{ChangeStatus::slower, true}
                               : Decision{ChangeStatus::faster, false};
  }
  if (magnitude + log_ratio.compute_margin() <= log_threshold) return {ChangeStatus::same, false};
  return {ChangeStatus::inconclusive, log_ratio.value > std::log1p(2 * threshold)};
}

bool needs_another_run(ChangeStatus status, std::size_t run_count) {
  return (status == ChangeStatus::slower && run_count < kMinRunsForRegression) ||
         (status == ChangeStatus::inconclusive && run_count < kMaxRunCount);
}

}  // namespace kbench
