// The timing stage. It works in rounds: each round generates new inputs, and launches and checks
// every variant once, in a random order.
#pragma once

#include <functional>
#include <random>

#include "timing/telemetry.hpp"
#include "timing/timing_samples.hpp"
#include "verify/launcher.hpp"

namespace kbench {

struct TimingRequest {
  VariantLauncher* launcher;
  bool is_probe = false;        // The outputs of a limit probe are not checked.
  double expected_wall_us = 0;  // A long call skips the warm-up rounds and the spot checks.
};

class Sampler {
 public:
  // All `trials` have the timed shape. The first is timed, and the others are spot checks.
  // `count_kbench_processes` returns the number of this run's processes that use the GPU.
  Sampler(TrialBuffers& buffers, std::vector<Trial> trials, bool hot_cache, std::uint64_t seed,
          std::function<int()> count_kbench_processes);

  // Returns the samples for each of `requests`. A variant that fails is not launched again.
  std::vector<TimingSamples> sample(const std::vector<TimingRequest>& requests,
                                    const FailureHandler& on_failure);

  [[nodiscard]] const DeviceTelemetry& get_telemetry() const { return telemetry_; }

 private:
  struct ActiveVariant;
  enum class RoundKind { warm_up, timed, spot_check };

  // Returns the seconds spent on the variants' launches and checks.
  double run_round(RoundKind kind, std::vector<ActiveVariant>& variants,
                   const FailureHandler& on_failure);
  void take_sample(RoundKind kind, const TimingRequest& request, TimingSamples& timing);
  void poll_telemetry();

  TrialBuffers& buffers_;
  std::vector<Trial> trials_;
  bool hot_cache_;
  std::mt19937_64 random_engine_;
  std::function<int()> count_kbench_processes_;
  int round_count_ = 0;
  DeviceTelemetry telemetry_;
};

}  // namespace kbench
