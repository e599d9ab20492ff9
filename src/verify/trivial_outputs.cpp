#include "verify/trivial_outputs.hpp"

#include <algorithm>
#include <functional>

namespace kbench {
namespace {

struct TrivialOutput {
  std::string description;
  // Writes one output, with the trial's inputs loaded and staged.
  std::function<void(const TensorLayout&)> write;
};

void for_each_output(const TrialBuffers& buffers,
                     const std::function<void(const TensorLayout&)>& visit) {
  for (const TensorLayout& tensor_layout : buffers.get_layout().tensors) {
    if (tensor_layout.tensor->is_written()) visit(tensor_layout);
  }
}

bool passes_trial(TrialBuffers& buffers, const Trial& trial, const TrivialOutput& trivial_output) {
  buffers.load(trial);
  buffers.stage({}, false);
  for_each_output(buffers, trivial_output.write);
  return buffers.check_outputs().is_ok();
}

// Only the outputs are compared: the shared inputs are those of `other_trial`.
bool passes_with_other_output(TrialBuffers& buffers, const Trial& trial, const Trial& other_trial) {
  buffers.load(other_trial);
  buffers.stage({}, false);
  for_each_output(buffers, [&](const TensorLayout& output) {
    buffers.get_device().convert(buffers.get_shared(output), buffers.get_expected(output));
  });
  buffers.load(trial);
  return buffers.outputs_match();
}

std::vector<TrivialOutput> list_trivial_outputs(TrialBuffers& buffers, const Trial& first_trial) {
  Device& device = buffers.get_device();
  buffers.load(first_trial);
  std::map<const Tensor*, double> constants;
  for_each_output(buffers, [&](const TensorLayout& output) {
    constants[output.tensor] = buffers.download(buffers.get_expected(output), 0, 1)[0];
  });

  std::vector<TrivialOutput> trivial_outputs{
      {"all zeros",
       [&](const TensorLayout& output) { device.fill_random(buffers.get_shared(output), {}); }},
      {"a constant", [&, constants](const TensorLayout& output) {
         device.fill_random(buffers.get_shared(output),
                            {RandomFillParams::Kind::uniform, constants.at(output.tensor)});
       }}};
  for (std::size_t i = 0; i < buffers.get_layout().tensors.size(); ++i) {
    const Tensor& tensor = *buffers.get_layout().tensors[i].tensor;
    if (!tensor.is_read()) continue;
    trivial_outputs.push_back({"a copy of " + tensor.name, [&, i](const TensorLayout& output) {
                                 const TensorLayout& input = buffers.get_layout().tensors[i];
                                 if (input.count != output.count) return;
                                 device.convert(buffers.get_shared(output),
                                                buffers.get_shared(input));
                               }});
  }
  return trivial_outputs;
}

}  // namespace

std::optional<std::string> find_passing_trivial_output(TrialBuffers& buffers,
                                                       const std::vector<Trial>& trials) {
  for (const TrivialOutput& trivial_output : list_trivial_outputs(buffers, trials[0])) {
    if (std::ranges::all_of(trials, [&](const Trial& trial) {
          return passes_trial(buffers, trial, trivial_output);
        })) {
      return trivial_output.description;
    }
  }
  Trial other_trial = trials[0];
  other_trial.iteration = -1;
  const auto accepts_other_output = [&](const Trial& trial) {
    return passes_with_other_output(buffers, trial, other_trial);
  };
  if (std::ranges::all_of(trials, accepts_other_output)) return "another input's expected values";
  return {};
}

}  // namespace kbench
