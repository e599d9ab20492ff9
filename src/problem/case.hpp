// A problem with its parameters set.
#pragma once

#include <functional>
#include <memory>

#include "problem/job.hpp"

namespace kbench {

// Controls how the PyTorch models of a problem in KernelBench format are constructed.
struct ModelState {
  std::uint64_t parameter_seed = 0;
  // The name of a model parameter that gets different values, to test whether a variant reads it.
  std::string altered_parameter;
  bool follows_suite = false;  // Construct and check the models as KernelBench does.

  bool operator==(const ModelState&) const = default;
};

struct Case {
  std::shared_ptr<const Problem> problem;
  Values values;
  ModelState model_state;

  bool operator==(const Case&) const = default;

  [[nodiscard]] const Dtype& get_dtype() const;
  [[nodiscard]] Type get_type(const Tensor& tensor) const;
  [[nodiscard]] std::vector<Index> get_shape(const Tensor& tensor) const;
  // Returns a double, because the count may overflow an Index if the case is too large to run.
  [[nodiscard]] double count_elements(const Tensor& tensor) const;
  // The total size of the tensors for which `is_counted` returns true.
  [[nodiscard]] double count_bytes(const std::function<bool(const Tensor&)>& is_counted) const;
  [[nodiscard]] double count_flops() const;

  [[nodiscard]] Case with_overrides(const ParamOverrides& overrides) const;
  [[nodiscard]] Case with_default_sizes() const;

  // For example, "n=1025 dtype=f32".
  [[nodiscard]] std::string get_label() const;
  // The command-line arguments that select this case. Parameters at their defaults are omitted.
  [[nodiscard]] Strings get_arguments() const;
};

// Returns one case for each combination of the values in `job.sweep`. A parameter that is not in
// the sweep has its default value.
std::vector<Case> expand_cases(const Job& job);

}  // namespace kbench
