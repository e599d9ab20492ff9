#include "verify/ignored_parameter.hpp"

#include <algorithm>

#include "stats/norms.hpp"
#include "util/clock.hpp"
#include "verify/launcher.hpp"

namespace kbench {
namespace {

constexpr double kSearchTimeoutS = 5;
constexpr Index kComparedCount = 1 << 16;
// A smaller change of the expected output could be lost to rounding.
constexpr double kMinChangeInRoundings = 8;
constexpr double kMaxResponseFraction = 0.01;

}  // namespace

std::optional<std::string> find_ignored_parameter(TrialBuffers& buffers, VariantLauncher& launcher,
                                                  std::size_t tensor_index, Index first_index) {
  const Trial failed_trial = buffers.get_trial();
  const Problem& problem = *failed_trial.problem_case.problem;
  if (problem.model.parameter_names.empty()) return {};
  const auto sample_outputs = [&](const std::string& altered_parameter) {
    Trial trial{failed_trial.problem_case, problem.families.data()};
    trial.problem_case.model_state.altered_parameter = altered_parameter;
    buffers.load(trial);
    launcher.launch(buffers);
    const TensorLayout& tensor = buffers.get_layout().tensors[tensor_index];
    return std::pair(buffers.download(buffers.get_shared(tensor), first_index, kComparedCount),
                     buffers.download(buffers.get_expected(tensor), first_index, kComparedCount));
  };
  const auto [output, expected] = sample_outputs("");
  // A constant output ignores every parameter, so naming one would mislead.
  const bool is_constant =
      output.size() > 1 && std::ranges::count(output, output[0]) == std::ssize(output);
  const double min_change = kMinChangeInRoundings * failed_trial.problem_case.get_dtype().roundoff *
                            compute_norm(expected);
  std::optional<std::string> ignored_name;
  const Stopwatch timer;
  for (const std::string& name : problem.model.parameter_names) {
    if (is_constant || ignored_name || timer.get_elapsed_s() > kSearchTimeoutS) break;
    const auto [new_output, new_expected] = sample_outputs(name);
    const double change = compute_distance(expected, new_expected);
    if (change > min_change && compute_distance(output, new_output) < kMaxResponseFraction * change)
      ignored_name = name;
  }
  buffers.load(failed_trial);
  return ignored_name;
}

}  // namespace kbench
