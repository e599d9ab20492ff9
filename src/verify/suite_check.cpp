#include "verify/suite_check.hpp"

#include "util/task.hpp"

namespace kbench {

std::vector<Trial> list_suite_trials(const Case& model_case) {
  constexpr int kTrialCount = 5;
  std::vector<Trial> trials(kTrialCount, {model_case, model_case.problem->families.data()});
  for (int iteration = 0; Trial& trial : trials) {
    trial.problem_case.model_state.follows_suite = true;
    trial.iteration = iteration++;
  }
  return trials;
}

bool passes_suite_trial(TrialBuffers& buffers, VariantLauncher& launcher) {
  try {
    launcher.launch(buffers);
  } catch (const Failure&) {
    return false;
  }
  return buffers.returned_outputs_match();
}

std::vector<VariantLauncher*> run_suite_check(TrialBuffers& buffers, const Case& model_case,
                                              std::vector<VariantLauncher*> launchers) {
  for (const Trial& trial : list_suite_trials(model_case)) {
    if (launchers.empty()) break;
    emit_progress("running KernelBench's own check");
    buffers.load(trial);
    std::erase_if(launchers, [&](VariantLauncher* launcher) {
      return !passes_suite_trial(buffers, *launcher);
    });
  }
  return launchers;
}

}  // namespace kbench
