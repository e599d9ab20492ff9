#include "engine/session.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "engine/case_evaluator.hpp"
#include "engine/memory_budget.hpp"
#include "engine/result_builder.hpp"
#include "profile/nsight_compute.hpp"
#include "util/error.hpp"
#include "verify/sanitizer.hpp"

namespace kbench {
namespace {

void require_tools(const DeviceSelection& device, const RunOptions& options) {
  const bool is_profiling = !options.profile_directory.empty();
  if (!device.device->get_info().is_gpu() && (options.settings.sanitize || is_profiling)) {
    throw MachineError("{} needs a GPU: {}", is_profiling ? "--profile" : "--sanitize",
                       device.no_gpu_reason);
  }
  if (options.settings.sanitize) get_sanitizer_program();
  if (is_profiling) get_profiler_program();
}

}  // namespace

Session::Session(const std::string& device_name) : device_(select_device(device_name)) {
  require_supported_device(device_.device->get_info());
  if (device_name == "auto" && !device_.device->get_info().is_gpu()) {
    emit_message("kbench: " + device_.no_gpu_reason + "; only the CPU variants will run");
  }
}

std::shared_ptr<Evaluation> Session::start_evaluation(const EvaluationRequest& request) {
  require_tools(device_, request.options);
  std::erase_if(evaluations_, [](const auto& evaluation) { return evaluation.expired(); });
  auto evaluation = std::make_shared<Evaluation>(request, device_);
  evaluations_.push_back(evaluation);
  return evaluation;
}

void Session::evaluate(const EvaluationRequest& request, const EvaluationSink& sink,
                       const std::stop_token& stop_token) {
  const TaskScope scope({sink.on_event, stop_token});
  evaluate(*start_evaluation(request), sink, stop_token);
}

void Session::evaluate(Evaluation& evaluation, const EvaluationSink& sink,
                       const std::stop_token& stop_token) {
  const TaskScope scope({sink.on_event, stop_token});
  const std::deque<PendingCase>& cases = evaluation.get_cases();
  if (cases.empty()) return;
  // The workers create their contexts while the judge creates its own.
  cases.front().start_workers();
  for (const PendingCase& pending : cases) require_memory(*device_.device, pending);
  if (environment_.empty()) environment_ = describe_environment(*device_.device);
  // The last case's workers stop when `evaluation` is destroyed, which a caller may do in the
  // background.
  for (; cases.size() > 1; evaluation.release_first_case()) evaluate_first_case(evaluation, sink);
  evaluate_first_case(evaluation, sink);
}

void Session::evaluate_first_case(const Evaluation& evaluation, const EvaluationSink& sink) {
  const RunOptions& options = evaluation.get_options();
  CaseOutcome outcome(evaluation.get_cases().front());
  const auto make_report = [&](bool is_interrupted) {
    Report report = make_case_report(outcome, options);
    report.seed = options.seeds.front();
    report.environment = environment_;
    report.interrupted = is_interrupted;
    return report;
  };
  try {
    outcome.pending->start_workers();
    evaluate_case(*device_.device, options, outcome, [&] {
      if (sink.on_case_verified) sink.on_case_verified(make_report(false));
      wait_for_compilers(outcome, options);
    });
  } catch (...) {
    sink.on_case_finished(make_report(true));
    throw;
  }
  sink.on_case_finished(make_report(false));
}

// Compilers that run for later cases or requests would disturb the timing, especially on the CPU.
void Session::wait_for_compilers(const CaseOutcome& outcome, const RunOptions& options) {
  const bool has_cpu_variant =
      std::ranges::any_of(outcome.variants, [](const VariantOutcome& variant) {
        return !variant.failure && !variant.pending->runs_on_gpu();
      });
  if (options.compiles_during_gpu_timing && !has_cpu_variant) return;
  for (const auto& weak_evaluation : evaluations_) {
    if (const auto evaluation = weak_evaluation.lock()) evaluation->wait_for_builds();
  }
}

void evaluate_and_append(Report& report, Session& session, const EvaluationRequest& request) {
  const auto append_results = [&](const Report& case_report) {
    report.seed = case_report.seed;
    report.environment = case_report.environment;
    boost::push_back(report.results, case_report.results);
    report.sources.insert(case_report.sources.begin(), case_report.sources.end());
  };
  const TaskContext context = get_task_context();
  session.evaluate(request, {context.event_sink, append_results}, context.stop_token);
}

}  // namespace kbench
