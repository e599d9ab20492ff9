// The protocol that every launch follows: refill the inputs, poison the outputs, call, check.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/variant_loader.hpp"
#include "verify/trial_buffers.hpp"

namespace kbench {

struct LaunchResult {
  Measurement measurement;
  OutputCheck check;
};

// Launches one variant on the trial that a TrialBuffers has loaded.
class VariantLauncher {
 public:
  // The variant is restarted whenever it keeps more than `memory_budget_bytes` allocated.
  explicit VariantLauncher(LoadedVariant variant, std::size_t memory_budget_bytes = SIZE_MAX)
      : variant_(std::move(variant)), memory_budget_bytes_(memory_budget_bytes) {}

  // Launches without reading the outputs. It is for limit probes, whose outputs are meaningless.
  Measurement launch_unchecked(TrialBuffers& buffers, const LaunchOptions& options,
                               FillPatterns fill_patterns = {});
  // Launches and compares the outputs. Throws Failure only for a crash, a timeout or a leak.
  LaunchResult launch(TrialBuffers& buffers, FillPatterns fill_patterns = {},
                      const LaunchOptions& options = {});
  // Like launch(), but it also diagnoses a wrong output and throws it as a Failure.
  LaunchResult launch_or_throw(TrialBuffers& buffers, const LaunchOptions& options = {});

  // A launcher of the same entry point in another `executor`.
  [[nodiscard]] VariantLauncher with_executor(std::shared_ptr<Executor> executor) const {
    return VariantLauncher({std::move(executor), variant_.make_call}, memory_budget_bytes_);
  }

  [[nodiscard]] const Executor& get_executor() const { return *variant_.executor; }
  [[nodiscard]] int get_last_operation_count() const { return last_operation_count_; }
  [[nodiscard]] const std::optional<Trial>& get_last_passed_trial() const {
    return last_passed_trial_;
  }

 private:
  void enforce_memory_budget(std::size_t allocated_bytes);

  LoadedVariant variant_;
  std::size_t memory_budget_bytes_;
  int checked_launch_count_ = 0;
  int restart_count_ = 0;
  int last_operation_count_ = 0;
  std::optional<Trial> last_passed_trial_;
};

}  // namespace kbench
