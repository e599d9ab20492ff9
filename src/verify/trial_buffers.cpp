#include "verify/trial_buffers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "verify/inputs.hpp"

namespace kbench {
namespace {

constexpr std::size_t kExpectedElementBytes = sizeof(double) + sizeof(std::uint16_t);

bool has_only_finite_errors(const OutputCheck& check) {
  const ComparisonStats& stats = check.stats;
  return !check.is_ok() && stats.guard_writes.count + stats.modified_inputs.count +
                                   stats.unwritten.count + stats.non_finite.count ==
                               0;
}

// Returns false if refined tolerances could not change the verdict. Refining runs the model several
// times.
bool may_be_rounding_errors(const OutputCheck& check) {
  constexpr Index kMinGrossErrorCount = 32;
  constexpr double kMinGrossErrorRatio = 100;
  const Index wrong_count = check.stats.wrong.count;
  if (!has_only_finite_errors(check) || wrong_count == 0 || !is_float(check.failed_tensor->type))
    return false;
  return 2 * wrong_count < check.failed_tensor->count || wrong_count < kMinGrossErrorCount ||
         check.stats.worst_error_ratio < kMinGrossErrorRatio;
}

}  // namespace

MemoryFootprint compute_footprint(const Trial& trial) {
  const Case& problem_case = trial.problem_case;
  const double shared_bytes = problem_case.count_bytes([](const Tensor&) { return true; });
  double expected_bytes = 0;
  for (const Tensor& tensor : problem_case.problem->tensors) {
    if (tensor.is_written())
      expected_bytes += problem_case.count_elements(tensor) * kExpectedElementBytes;
  }
  return {shared_bytes + problem_case.count_bytes(&Tensor::is_read) + expected_bytes, shared_bytes};
}

TrialBuffers::TrialBuffers(Device& device, Reference reference, const std::vector<Trial>& trials,
                           std::uint64_t seed, double extra_tolerance)
    : device_(device),
      reference_(std::move(reference)),
      seed_(seed),
      extra_tolerance_(extra_tolerance) {
  Layout max_layout = compute_layout(trials.at(0));
  for (const Trial& trial : trials) {
    const Layout layout = compute_layout(trial);
    max_layout.size_bytes = std::max(max_layout.size_bytes, layout.size_bytes);
    for (std::size_t i = 0; i < layout.tensors.size(); ++i) {
      max_layout.tensors[i].count = std::max(max_layout.tensors[i].count, layout.tensors[i].count);
    }
  }
  shared_memory_ = device.allocate_shareable(max_layout.size_bytes);
  const Problem& problem = *trials[0].problem_case.problem;
  if (reference_.worker != nullptr)
    confined_reference_.emplace(device, *reference_.worker, max_layout, problem);
  if (is_model(problem)) model_check_.emplace(reference_.module, trials[0].problem_case);
  using enum ConfinedReference::Buffer;
  for (const TensorLayout& tensor_layout : max_layout.tensors) {
    const auto allocate = [&, index = private_buffers_.size()](ConfinedReference::Buffer buffer,
                                                               std::size_t size_bytes) {
      return confined_reference_ ? confined_reference_->get_buffer(index, buffer)
                                 : device.allocate(size_bytes);
    };
    PrivateBuffers& tensor_buffers = private_buffers_.emplace_back();
    if (tensor_layout.tensor->is_read())
      tensor_buffers.initial = allocate(input, tensor_layout.get_byte_count());
    if (!tensor_layout.tensor->is_written()) continue;
    tensor_buffers.values = allocate(values, tensor_layout.count * sizeof(double));
    tensor_buffers.tolerances = allocate(tolerances, tensor_layout.count * sizeof(std::uint16_t));
  }
}

std::size_t TrialBuffers::get_index(const TensorLayout& tensor_layout) const {
  return &tensor_layout - layout_.tensors.data();
}

View TrialBuffers::get_shared(const TensorLayout& tensor_layout) const {
  return {shared_memory_.data.get() + tensor_layout.offset, tensor_layout.type,
          tensor_layout.count};
}

View TrialBuffers::get_expected(const TensorLayout& tensor_layout) const {
  return {private_buffers_[get_index(tensor_layout)].values.get(),
          get_expected_type(tensor_layout.type), tensor_layout.count};
}

StagedTensor TrialBuffers::get_staged_tensor(const TensorLayout& tensor_layout) const {
  const std::size_t i = get_index(tensor_layout);
  const PrivateBuffers& tensor_buffers = private_buffers_[i];
  return {get_shared(tensor_layout),
          tensor_buffers.initial.get(),
          {get_expected(tensor_layout),
           reinterpret_cast<std::uint16_t*>(tensor_buffers.tolerances.get())},
          get_fill_bits(fill_patterns_.guards, tensor_layout.type, i),
          get_fill_bits(fill_patterns_.outputs, tensor_layout.type, i)};
}

View TrialBuffers::get_initial(const TensorLayout& tensor_layout) const {
  return {private_buffers_[get_index(tensor_layout)].initial.get(), tensor_layout.type,
          tensor_layout.count};
}

View TrialBuffers::get_model_buffer(const TensorLayout& tensor_layout,
                                    ConfinedReference::Buffer buffer) const {
  return {confined_reference_->get_buffer(get_index(tensor_layout), buffer).get(),
          tensor_layout.type, tensor_layout.count};
}

void TrialBuffers::load(const Trial& trial) {
  if (trial == trial_) return;
  trial_ = trial;
  layout_ = compute_layout(trial_);
  generate_trial_data();
}

void TrialBuffers::generate_trial_data() {
  if (model_check_) {
    confined_reference_->run_model(trial_, seed_);
    model_check_->clear_native_errors();
    has_refined_tolerances_ = false;
  }
  for (const TensorLayout& tensor_layout : layout_.tensors) {
    if (model_check_ || !tensor_layout.tensor->is_read()) continue;
    const View input = get_initial(tensor_layout);
    generate_input(device_, input, *tensor_layout.tensor, trial_, seed_);
    if (trial_.input_scale != 1 && is_float(input.type))
      device_.convert(input, input, trial_.input_scale);
  }
  compute_expected(trial_.problem_case.get_dtype());
}

ReferenceTensor TrialBuffers::make_reference_tensor(const TensorLayout& tensor_layout) const {
  const Dtype& dtype = expected_dtype_;
  const bool is_case_dtype = dtype.roundoff == trial_.problem_case.get_dtype().roundoff;
  return {get_initial(tensor_layout),
          get_staged_tensor(tensor_layout).expected,
          {dtype.roundoff, dtype.storage_type == Type::f64 ? 0x1p-53 : 0x1p-24, extra_tolerance_,
           is_case_dtype ? tensor_layout.type : dtype.storage_type,
           trial_.family->is_exact && is_case_dtype}};
}

void TrialBuffers::compute_expected(const Dtype& dtype) {
  expected_dtype_ = dtype;
  const Case& problem_case = trial_.problem_case;
  std::vector<ReferenceTensor> tensors;
  for (const TensorLayout& tensor_layout : layout_.tensors) {
    const ReferenceTensor& tensor = tensors.emplace_back(make_reference_tensor(tensor_layout));
    if (!model_check_ || !tensor_layout.tensor->is_written()) continue;
    if (problem_case.model_state.follows_suite) {
      model_check_->set_suite_tolerances(tensor);
    } else {
      model_check_->set_tolerances(
          get_index(tensor_layout),
          get_model_buffer(tensor_layout, ConfinedReference::Buffer::native_output), tensor);
    }
  }
  if (model_check_) return;
  std::vector<Argument> arguments;
  for (const Operand& operand :
       make_operands(problem_case.problem->entry_points[0], problem_case, layout_)) {
    const auto it = std::ranges::find(layout_.tensors, operand.offset, &TensorLayout::offset);
    arguments.push_back({operand.size_bytes > 0 ? &tensors[get_index(*it)] : nullptr,
                         operand.integer, operand.real});
  }
  if (confined_reference_)
    return confined_reference_->run_module(reference_.module, trial_, arguments);
  reference_.built_in_entry.call(arguments.data());
}

const SharedMemory& TrialBuffers::stage(FillPatterns fill_patterns, bool on_host) {
  fill_patterns_ = fill_patterns;
  for (const TensorLayout& tensor_layout : layout_.tensors)
    device_.stage_tensor(get_staged_tensor(tensor_layout));
  device_.synchronize();
  if (!on_host || !device_.get_info().is_gpu()) return shared_memory_;
  if (!host_copy_.data) host_copy_ = device_.allocate_shareable_on_host(shared_memory_.size_bytes);
  device_.copy(host_copy_.data.get(), shared_memory_.data.get(), layout_.size_bytes);
  return host_copy_;
}

void TrialBuffers::copy_from_host(bool on_host) {
  if (!on_host || !device_.get_info().is_gpu()) return;
  device_.copy(shared_memory_.data.get(), host_copy_.data.get(), layout_.size_bytes);
}

OutputCheck TrialBuffers::check_tensor(const TensorLayout& tensor_layout) {
  OutputCheck check{device_.verify_tensor(get_staged_tensor(tensor_layout)), &tensor_layout};
  if (!check.stats.is_ok()) return check;
  if (model_check_ && tensor_layout.tensor->is_written()) {
    check.aggregate_error = model_check_->find_aggregate_error(
        get_index(tensor_layout), get_shared(tensor_layout), make_reference_tensor(tensor_layout));
    if (check.aggregate_error) return check;
  }
  check.failed_tensor = nullptr;
  return check;
}

OutputCheck TrialBuffers::check_tensors() {
  OutputCheck check;
  double max_abs_diff = 0;
  double max_rel_diff = 0;
  for (const TensorLayout& tensor_layout : layout_.tensors) {
    const OutputCheck tensor_check = check_tensor(tensor_layout);
    max_abs_diff = std::max(max_abs_diff, tensor_check.stats.max_abs_diff);
    max_rel_diff = std::max(max_rel_diff, tensor_check.stats.max_rel_diff);
    if (check.is_ok()) check = tensor_check;
  }
  check.stats.max_abs_diff = max_abs_diff;
  check.stats.max_rel_diff = max_rel_diff;
  if (check.stats.wrong.count > 0) read_worst_element(check);
  return check;
}

OutputCheck TrialBuffers::check_with_ties() {
  OutputCheck check = check_tensors();
  if (!has_only_finite_errors(check) || !trial_.problem_case.problem->model.has_discontinuity)
    return check;
  for (const TensorLayout& tensor_layout : layout_.tensors) {
    if (!tensor_layout.tensor->is_written()) continue;
    device_.copy(get_model_buffer(tensor_layout, ConfinedReference::Buffer::candidate).data,
                 get_shared(tensor_layout).data, tensor_layout.get_byte_count());
  }
  confined_reference_->resolve_ties(trial_);
  return check_tensors();
}

OutputCheck TrialBuffers::check_outputs() {
  if (!model_check_ || trial_.problem_case.model_state.follows_suite) return check_tensors();
  OutputCheck check = check_with_ties();
  if (has_refined_tolerances_ || !may_be_rounding_errors(check)) return check;
  // Resolving ties has changed the expected outputs that the model's errors are measured against.
  if (trial_.problem_case.problem->model.has_discontinuity) generate_trial_data();
  confined_reference_->sample_model_errors(trial_, model_check_->get_input_jitter());
  has_refined_tolerances_ = true;
  compute_expected(trial_.problem_case.get_dtype());
  return check_with_ties();
}

bool TrialBuffers::matches_expected(const TensorLayout& tensor_layout) {
  const OutputCheck check = check_tensor(tensor_layout);
  return check.stats.wrong.count == 0 && !check.aggregate_error;
}

bool TrialBuffers::outputs_match() {
  return std::ranges::all_of(layout_.tensors, [&](const TensorLayout& tensor_layout) {
    return !tensor_layout.tensor->is_written() || matches_expected(tensor_layout);
  });
}

bool TrialBuffers::returned_outputs_match() {
  return std::ranges::all_of(layout_.tensors, [&](const TensorLayout& tensor_layout) {
    return tensor_layout.tensor->is_read() || matches_expected(tensor_layout);
  });
}

std::vector<double> TrialBuffers::download(View view, Index first_index, Index count) const {
  std::vector<double> values(std::min(count, view.count - first_index));
  const auto buffer = device_.allocate(values.size() * sizeof(double));
  view.data = static_cast<std::byte*>(view.data) + first_index * get_size_bytes(view.type);
  device_.convert({buffer.get(), Type::f64, std::ssize(values)}, view);
  device_.copy(values.data(), buffer.get(), values.size() * sizeof(double));
  return values;
}

long double TrialBuffers::read_element(View view, Index index) const {
  if (!is_wide_integer(view.type)) return download(view, index, 1)[0];
  std::uint64_t bits = 0;
  device_.copy(&bits, static_cast<std::uint64_t*>(view.data) + index, sizeof bits);
  return view.type == Type::u64 ? static_cast<long double>(bits) : static_cast<std::int64_t>(bits);
}

void TrialBuffers::read_worst_element(OutputCheck& check) {
  check.actual = read_element(get_shared(*check.failed_tensor), check.stats.worst_index);
  check.expected = read_element(get_expected(*check.failed_tensor), check.stats.worst_index);
  check.tolerance = std::fabs(check.actual - check.expected) / check.stats.worst_error_ratio;
}

}  // namespace kbench
