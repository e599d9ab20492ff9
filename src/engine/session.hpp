// The evaluation pipeline, which `run`, `batch`, `doctor` and the regression gate share.
#pragma once

#include <memory>

#include "engine/case_outcome.hpp"
#include "engine/evaluation.hpp"
#include "util/task.hpp"

namespace kbench {

// Each report has the seed, the environment and the sources of its results.
struct EvaluationSink {
  EventSink on_event;
  // Receives all results of each case. If the evaluation ends with an exception, the last report
  // is marked `interrupted`, and has the failures that were final by then.
  std::function<void(const Report&)> on_case_finished;
  // Optional. Receives the failures of each case before its timing starts.
  std::function<void(const Report&)> on_case_verified;
};

// A session is bound to one device. It can evaluate any number of requests, one at a time.
class Session {
 public:
  // `device_name` is a value of --device. Throws MachineError if kbench cannot use that device.
  explicit Session(const std::string& device_name);

  [[nodiscard]] const DeviceSelection& get_device() const { return device_; }

  // Starts the builds of `request`, and returns without waiting for them. Throws MachineError if
  // the request needs a tool that this machine lacks.
  std::shared_ptr<Evaluation> start_evaluation(const EvaluationRequest& request);

  // Evaluates every case. Throws Interrupted after a stop request on `stop_token`.
  void evaluate(Evaluation& evaluation, const EvaluationSink& sink,
                const std::stop_token& stop_token);
  void evaluate(const EvaluationRequest& request, const EvaluationSink& sink,
                const std::stop_token& stop_token);

 private:
  void evaluate_first_case(const Evaluation& evaluation, const EvaluationSink& sink);
  void wait_for_compilers(const CaseOutcome& outcome, const RunOptions& options);

  DeviceSelection device_;
  Labels environment_;
  std::vector<std::weak_ptr<const Evaluation>> evaluations_;
};

// Evaluates `request` with the calling thread's event sink and stop token, and appends the results
// to `report`. If it throws, `report` has the results that were finished.
void evaluate_and_append(Report& report, Session& session, const EvaluationRequest& request);

}  // namespace kbench
