#include "verify/model_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "worker/module.hpp"

namespace kbench {
namespace {

// No GPU kernel adds more terms than this sequentially.
constexpr double kMaxTermCount = 1 << 18;

}  // namespace

ModelCheck::ModelCheck(const std::string& module, const Case& model_case)
    : set_tolerances_(find_entry(module.c_str(), "set_tolerances")),
      set_allclose_tolerances_(find_entry(module.c_str(), "set_allclose_tolerances")),
      measure_errors_(find_entry(module.c_str(), "measure_errors")),
      dtype_(model_case.get_dtype()),
      term_count_(std::min(model_case.problem->model.term_count, kMaxTermCount)) {}

void ModelCheck::set_tolerances(std::size_t index, View native_output, ReferenceTensor expected) {
  ReferenceTensor native_tensor{native_output, {}, {}};
  std::array<Argument, 4> arguments{
      {{&native_tensor}, {&expected}, {.real = term_count_}, {&native_errors_[index]}}};
  set_tolerances_.call(arguments.data());
}

void ModelCheck::set_suite_tolerances(ReferenceTensor expected) const {
  const double tolerance = get_size_bytes(dtype_.storage_type) == 2 ? 1e-2 : 1e-4;
  std::array<Argument, 2> arguments{{{&expected}, {.real = tolerance}}};
  set_allclose_tolerances_.call(arguments.data());
}

std::optional<std::string> ModelCheck::find_aggregate_error(std::size_t index, View output,
                                                            ReferenceTensor expected) {
  ReferenceTensor output_tensor{output, {}, {}};
  OutputErrors errors;
  std::array<Argument, 5> arguments{
      {{&output_tensor}, {&expected}, {.real = term_count_}, {&native_errors_[index]}, {&errors}}};
  measure_errors_.call(arguments.data());
  if (errors.bias_ratio > 1)
    return fmt::format("on average it is {:.6g} times the expected value", errors.slope);
  if (errors.rms_ratio > 1)
    return fmt::format("its RMS error is {:.2f} times the limit", errors.rms_ratio);
  return {};
}

double ModelCheck::get_input_jitter() const {
  const double sum_roundoff = dtype_.storage_type == Type::f64 ? 0x1p-53 : 0x1p-24;
  return std::max(dtype_.roundoff / 2, std::sqrt(term_count_) / 2 * sum_roundoff);
}

}  // namespace kbench
