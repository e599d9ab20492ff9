// The tolerances and the aggregate error check for a problem that is a PyTorch model. The
// arithmetic is in kernels/models/tolerance.cpp, which is compiled for the judge's device.
#pragma once

#include <kbench/model_errors.hpp>
#include <kbench/types.hpp>
#include <optional>

#include "problem/case.hpp"

namespace kbench {

class ModelCheck {
 public:
  ModelCheck(const std::string& module, const Case& model_case);

  // Must be called whenever the inputs change.
  void clear_native_errors() { native_errors_.clear(); }

  // `native_output` is the output at `index` in the model's native precision. After the first call
  // for these inputs, it contains each element's worst value among several runs.
  void set_tolerances(std::size_t index, View native_output, ReferenceTensor expected);
  // Sets the tolerances of KernelBench's check.
  void set_suite_tolerances(ReferenceTensor expected) const;

  // Returns a description if the bias or the RMS error of `output` exceeds its limit.
  [[nodiscard]] std::optional<std::string> find_aggregate_error(std::size_t index, View output,
                                                                ReferenceTensor expected);

  // A relative change of the inputs that moves the output about as far as a correct solution's
  // rounding errors can.
  [[nodiscard]] double get_input_jitter() const;

 private:
  Entry set_tolerances_, set_allclose_tolerances_, measure_errors_;
  const Dtype& dtype_;
  double term_count_;
  std::map<std::size_t, NativeErrors> native_errors_;
};

}  // namespace kbench
