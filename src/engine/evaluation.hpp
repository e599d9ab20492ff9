#pragma once

#include <deque>

#include "engine/pending_case.hpp"

namespace kbench {

// A request whose builds have started. It owns their scratch directory and the workers.
class Evaluation {
 public:
  enum class Probes { start, omit };

  Evaluation(const EvaluationRequest& request, const DeviceSelection& device,
             Probes probes = Probes::start);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation();

  [[nodiscard]] const RunOptions& get_options() const { return options_; }
  // The cases that have not been released, in the order of the request.
  [[nodiscard]] const std::deque<PendingCase>& get_cases() const { return cases_; }
  // Stops the workers that no later case uses.
  void release_first_case() { cases_.pop_front(); }

  [[nodiscard]] std::size_t count_building_variants() const;
  void wait_for_builds() const { builder_.wait_for_all(); }

 private:
  RunOptions options_;
  TempDirectory scratch_directory_;
  Builder builder_;
  std::deque<PendingCase> cases_;  // It is destroyed first, because workers use the directory.
};

}  // namespace kbench
