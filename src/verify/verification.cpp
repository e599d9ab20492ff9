#include "verify/verification.hpp"

#include <numeric>

#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {

std::vector<VerificationResult> verify_variants(TrialBuffers& buffers,
                                                const std::vector<Trial>& trials,
                                                std::span<VariantLauncher* const> launchers,
                                                bool hot_cache, const FailureHandler& on_failure,
                                                const std::function<void()>& before_trial) {
  const LaunchOptions options{hot_cache, 0, ScratchFill::poison};
  std::vector<VerificationResult> results(launchers.size());
  std::vector<std::size_t> active_indices(launchers.size());
  std::iota(active_indices.begin(), active_indices.end(), 0);
  for (const Trial& trial : trials) {
    if (active_indices.empty()) break;
    emit_progress(
        fmt::format("{}: checking {}", trial.problem_case.problem->name, trial.get_label()));
    before_trial();
    buffers.load(trial);
    std::erase_if(active_indices, [&](std::size_t index) {
      try {
        const double wall_us =
            launchers[index]->launch_or_throw(buffers, options).measurement.wall_us;
        VerificationResult& result = results[index];
        result.libraries = launchers[index]->get_executor().get_libraries();
        if (trial.problem_case.values == trials[0].problem_case.values) {
          result.min_wall_us = std::min(result.min_wall_us, wall_us);
        }
        return false;
      } catch (const Failure& failure) {
        on_failure(index, failure);
        return true;
      }
    });
  }
  return results;
}

}  // namespace kbench
