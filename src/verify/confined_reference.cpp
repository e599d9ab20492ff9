#include "verify/confined_reference.hpp"

#include "python/host.hpp"
#include "runtime/machine_failure.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/task.hpp"

namespace kbench {

ConfinedReference::ConfinedReference(Device& device, Worker& worker, const Layout& layout,
                                     const Problem& problem)
    : device_(device), worker_(worker), tensor_count_(layout.tensors.size()) {
  const auto get_buffer_bytes = [&](Buffer buffer,
                                    const TensorLayout& tensor_layout) -> std::size_t {
    if (buffer == Buffer::input)
      return tensor_layout.tensor->is_read() ? tensor_layout.get_byte_count() : 0;
    if (!tensor_layout.tensor->is_written()) return 0;
    if (buffer == Buffer::values) return tensor_layout.count * sizeof(double);
    if (buffer == Buffer::tolerances) return tensor_layout.count * sizeof(std::uint16_t);
    const bool is_needed =
        buffer == Buffer::native_output ? is_model(problem) : problem.model.has_discontinuity;
    return is_needed ? tensor_layout.get_byte_count() : 0;
  };
  std::size_t end_offset = 0;
  using enum Buffer;
  for (const Buffer buffer : {input, native_output, values, tolerances, candidate}) {
    for (const TensorLayout& tensor_layout : layout.tensors) {
      buffers_.push_back({end_offset, get_buffer_bytes(buffer, tensor_layout)});
      end_offset = align_offset(end_offset + buffers_.back().size_bytes);
    }
  }
  memory_ = device.allocate_shareable(end_offset);
}

std::shared_ptr<std::byte> ConfinedReference::get_buffer(std::size_t index, Buffer buffer) const {
  const Operand& operand = buffers_.at(std::to_underlying(buffer) * tensor_count_ + index);
  if (operand.size_bytes == 0) return nullptr;
  return {memory_.data, memory_.data.get() + operand.offset};
}

void ConfinedReference::call(const Call& call, const Trial& trial) {
  const Problem& problem = *trial.problem_case.problem;
  device_.synchronize();
  try {
    worker_.launch(call, memory_, {});
  } catch (const Failure& failure) {
    const std::string message = fmt::format("the reference {} failed on {}: {}",
                                            problem.reference.sources[0].filename().string(),
                                            trial.get_label(), failure.reason);
    if (is_out_of_memory(failure)) throw MachineError("{}", message);
    throw ReferenceError(message);
  }
}

void ConfinedReference::run_module(const std::string& module, const Trial& trial,
                                   std::span<const Argument> arguments) {
  const auto get_offset = [this](const void* pointer) {
    return pointer == nullptr ? 0
                              : static_cast<std::size_t>(static_cast<const std::byte*>(pointer) -
                                                         memory_.data.get());
  };
  Call request{module, kReferenceName};
  for (const Argument& argument : arguments) {
    Operand& operand =
        request.operands.emplace_back(Operand{.integer = argument.integer, .real = argument.real});
    if (argument.data == nullptr) continue;
    const auto& [view, expected, precision] = *static_cast<const ReferenceTensor*>(argument.data);
    operand.offset = get_offset(view.data);
    operand.reference = {view.type, view.count, get_offset(expected.values.data),
                         get_offset(expected.tolerances), precision};
  }
  call(request, trial);
}

void ConfinedReference::call_model(ModelStep step, const Trial& trial, double factor, Index seed,
                                   Index family_index) {
  Call request = make_python_setup_call({.build_spec = trial.problem_case.problem->reference},
                                        trial.problem_case);
  request.entry = "model";
  request.operands = buffers_;
  request.operands.insert(request.operands.end(),
                          {{.integer = std::to_underlying(step), .real = factor},
                           {.integer = seed},
                           {.integer = family_index}});
  call(request, trial);
}

void ConfinedReference::sample_model_errors(const Trial& trial, double jitter) {
  call_model(ModelStep::sample_errors, trial, jitter);
}

void ConfinedReference::resolve_ties(const Trial& trial) {
  call_model(ModelStep::resolve_ties, trial);
}

void ConfinedReference::run_model(const Trial& trial, std::uint64_t seed) {
  const Problem& problem = *trial.problem_case.problem;
  const InputFamily* default_family = problem.families.data();
  const InputFamily* family =
      rejected_families_.contains(trial.family) ? default_family : trial.family;
  const std::uint64_t trial_seed =
      hash_to_uint64(fmt::format("{} {} {}", seed, trial.family->name, trial.iteration));
  try {
    call_model(ModelStep::compute, trial, trial.input_scale, static_cast<Index>(trial_seed >> 1),
               family - default_family);
  } catch (const ReferenceError& error) {
    if (family == default_family) throw;
    emit_message(
        fmt::format("kbench: {} takes no {} inputs, so its default inputs are used instead: {}",
                    problem.target, family->name, split(error.what(), "\n")[0]));
    rejected_families_.insert(family);
    run_model(trial, seed);
  }
}

}  // namespace kbench
