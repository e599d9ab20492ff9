// A trial is one set of inputs on which a variant is checked.
#pragma once

#include "problem/case.hpp"

namespace kbench {

enum class Alignment {
  aligned,
  shifted,    // Every pointer is one element past an aligned address.
  staggered,  // Each pointer is a different number of elements past an aligned address.
};

struct Trial {
  Case problem_case;
  const InputFamily* family = nullptr;
  Alignment alignment = Alignment::aligned;
  int iteration = 0;       // Each iteration gets different random numbers.
  double input_scale = 1;  // Multiplies the floating-point inputs after they are generated.

  bool operator==(const Trial&) const = default;

  // For example, "n=1025 dtype=f32, normal inputs".
  [[nodiscard]] std::string get_label() const;
};

struct TrialCoverage {
  bool is_strict = false;            // Adds the strict input families and misaligned pointers.
  bool is_timed_shape_only = false;  // Omits edge shapes, and named cases with other parameters.
};

// Returns the trials for `timed_case`; the first is the timed trial. Throws UsageError if literal
// or .npy inputs do not match the shapes of their tensors.
std::vector<Trial> plan_trials(const Case& timed_case, TrialCoverage coverage);

// Returns the aligned `trials` that have the same parameters as `trials[0]`.
std::vector<Trial> select_timed_case_trials(const std::vector<Trial>& trials);

}  // namespace kbench
