// The regression gate's decision rule for one pair of times. docs/ci.md explains it.
#pragma once

#include <array>
#include <cstddef>

#include "stats/estimate.hpp"

namespace kbench {

inline constexpr double kDefaultThreshold = 0.03;

// The first four values classify a change in time, and the rest a change in verdict.
enum class ChangeStatus {
  faster,
  same,
  slower,
  inconclusive,
  broken,
  skipped,
  removed,
  added,
  fixed,
  not_passing
};

inline const char* get_status_name(ChangeStatus status) {
  constexpr std::array<const char*, 10> kNames{"faster", "same",       "slower",   "inconclusive",
                                               "broken", "skipped",    "vanished", "new",
                                               "fixed",  "not-passing"};
  return kNames.at(static_cast<std::size_t>(status));
}

struct Decision {
  ChangeStatus status = ChangeStatus::inconclusive;
  bool is_failure = false;
};

// `log_ratio` estimates log(new time / old time). `comparison_count` is the number of gated times
// in the suite.
Decision classify_change(const Estimate& log_ratio, double threshold, std::size_t comparison_count);

// Whether the gate should measure again a time that has `status` after `run_count` processes.
bool needs_another_run(ChangeStatus status, std::size_t run_count);

}  // namespace kbench
