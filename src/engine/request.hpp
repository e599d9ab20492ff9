// What a Session evaluates: cases, each with the variants to run on it.
#pragma once

#include <vector>

#include "problem/trials.hpp"
#include "runtime/options.hpp"

namespace kbench {

struct CaseRequest {
  std::vector<Trial> trials;  // The first is the one that is timed.
  std::vector<Variant> variants;
  Strings requested_dtypes;   // The dtypes of all cases of its job.
  std::size_t job_index = 0;  // The job that it was expanded from.

  [[nodiscard]] const Case& get_timed_case() const { return trials[0].problem_case; }
};

struct EvaluationRequest {
  std::vector<CaseRequest> cases;  // Each is evaluated once for each of `options.seeds`.
  RunOptions options;
};

// Expands the sweeps of `jobs` and selects their variants. Throws UsageError for any invalid input,
// so that none is found after work has started.
EvaluationRequest make_request(const std::vector<Job>& jobs, const RunOptions& options);

}  // namespace kbench
