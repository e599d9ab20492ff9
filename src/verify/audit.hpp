// Measures a problem's check by injecting faults into its PyTorch form.
#pragma once

#include <optional>
#include <vector>

#include "verify/launcher.hpp"

namespace kbench {

struct FaultOutcome {
  std::string kind, description;
  bool is_detected = false;
  // False if the fault changes the exact output by less than the PyTorch form's rounding errors.
  bool changes_output = true;
  // For an undetected fault, the largest relative change of an element of the exact output.
  std::optional<double> effect;
  std::optional<bool> is_detected_by_suite;  // For a problem in KernelBench's format.

  [[nodiscard]] bool is_missed() const { return changes_output && !is_detected; }
  [[nodiscard]] bool is_missed_by_suite() const {
    return changes_output && is_detected_by_suite == false;
  }
};

// Injects up to `fault_count` faults into `torch_form`, whose worker runs in `scratch_directory`.
// Throws Failure if `torch_form` fails without a fault.
std::vector<FaultOutcome> audit_check(TrialBuffers& buffers, const std::vector<Trial>& trials,
                                      const LoadedVariant& torch_form,
                                      const fs::path& scratch_directory, int fault_count);

}  // namespace kbench
