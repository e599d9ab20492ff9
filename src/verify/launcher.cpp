#include "verify/launcher.hpp"

#include <array>

#include "util/error.hpp"
#include "verify/diagnosis.hpp"

namespace kbench {

void VariantLauncher::enforce_memory_budget(std::size_t allocated_bytes) {
  // Many correct variants leak a little memory in each call, which a restart reclaims.
  constexpr int kMaxRestartCount = 4;
  if (allocated_bytes <= memory_budget_bytes_) return;
  variant_.executor->stop();
  if (++restart_count_ <= kMaxRestartCount) return;
  throw Failure(Verdict::crash, "leak",
                fmt::format("it keeps more than {} allocated after a few calls",
                            format_bytes(static_cast<double>(memory_budget_bytes_))));
}

Measurement VariantLauncher::launch_unchecked(TrialBuffers& buffers, const LaunchOptions& options,
                                              FillPatterns fill_patterns) {
  const Call call = variant_.make_call(buffers.get_trial().problem_case, buffers.get_layout());
  Executor& executor = *variant_.executor;
  return executor.launch(call, buffers.stage(fill_patterns, executor.uses_host_memory()), options);
}

LaunchResult VariantLauncher::launch(TrialBuffers& buffers, FillPatterns fill_patterns,
                                     const LaunchOptions& options) {
  const Measurement measurement = launch_unchecked(buffers, options, fill_patterns);
  last_operation_count_ = measurement.operation_count;
  buffers.copy_from_host(variant_.executor->uses_host_memory());
  enforce_memory_budget(measurement.allocated_bytes);
  return {measurement, buffers.check_outputs()};
}

LaunchResult VariantLauncher::launch_or_throw(TrialBuffers& buffers, const LaunchOptions& options) {
  constexpr std::array<Fill, 3> kFills{Fill::nan, Fill::huge, Fill::negative_huge};
  const Fill fill = kFills.at(checked_launch_count_++ % kFills.size());
  const Trial trial = buffers.get_trial();
  try {
    LaunchResult result = launch(buffers, {fill, fill}, options);
    if (!result.check.is_ok() || result.measurement.has_stray_work) {
      throw diagnose(buffers, *this, {fill, fill}, options, result);
    }
    last_passed_trial_ = trial;
    return result;
  } catch (Failure& failure) {
    failure.trial = trial;
    failure.reason = trial.get_label() + ": " + failure.reason;
    throw;
  }
}

}  // namespace kbench
