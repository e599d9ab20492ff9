#include "engine/request.hpp"

#include <set>

namespace kbench {

EvaluationRequest make_request(const std::vector<Job>& jobs, const RunOptions& options) {
  const TrialCoverage coverage{options.settings.strict, options.settings.shapes == "timed"};
  EvaluationRequest request{{}, options};
  std::set<std::string> case_keys;
  for (std::size_t job_index = 0; job_index < jobs.size(); ++job_index) {
    const Job& job = jobs[job_index];
    const std::vector<Variant> variants = select_variants(job, options.files);
    const std::vector<Case> cases = expand_cases(job);
    std::set<std::string> dtypes;
    for (const Case& timed_case : cases) dtypes.insert(timed_case.get_dtype().name);
    for (const Case& timed_case : cases) {
      // Flags can make two entries of a suite equal.
      const std::string key =
          join({job.problem->hash, timed_case.get_label(), join(job.files), join(job.variants)});
      if (!case_keys.insert(key).second) continue;
      request.cases.push_back(
          {plan_trials(timed_case, coverage), variants, {dtypes.begin(), dtypes.end()}, job_index});
    }
  }
  return request;
}

}  // namespace kbench
