#include "verify/audit.hpp"

#include <list>

#include "util/error.hpp"
#include "util/json.hpp"
#include "util/task.hpp"
#include "verify/suite_check.hpp"

namespace kbench {
namespace {

constexpr double kMinEffectInRoundings = 4;

// The requests and replies are those of kbench_adapter/audit.py.
class CaseAuditor {
 public:
  CaseAuditor(TrialBuffers& buffers, const std::vector<Trial>& trials,
              const LoadedVariant& torch_form, const fs::path& scratch_directory)
      : buffers_(buffers),
        trials_(trials),
        launcher_({torch_form.executor,
                   [this, &torch_form](const Case& problem_case, const Layout& layout) {
                     return add_request(torch_form.make_call(problem_case, layout));
                   }}),
        reply_file_(scratch_directory / "audit.json") {}
  CaseAuditor(const CaseAuditor&) = delete;
  CaseAuditor& operator=(const CaseAuditor&) = delete;

  // Throws a Failure if the PyTorch form fails without a fault.
  std::vector<FaultOutcome> run(int fault_count) {
    set_request("list", {{"count", fault_count}});
    buffers_.load(trials_[0]);
    launcher_.launch_or_throw(buffers_);
    for (const Json& item : read_reply()) {
      faults_.push_back({item.at("fault"), {item.at("fault").at("kind"), item.at("description")}});
    }
    inject_faults();
    measure_undetected_faults();
    if (is_model(*trials_[0].problem_case.problem)) compare_with_suite();
    std::vector<FaultOutcome> outcomes;
    for (const Fault& fault : faults_) outcomes.push_back(fault.outcome);
    return outcomes;
  }

 private:
  struct Fault {
    Json spec;
    FaultOutcome outcome;
  };

  void set_request(const std::string& action, Json request) {
    request["action"] = action;
    request["reply_file"] = reply_file_;
    request_ = std::move(request);
  }

  [[nodiscard]] Call add_request(Call call) const {
    Json context = parse_json(call.context);
    context["fault"] = request_;
    call.context = dump_json(context);
    return call;
  }

  [[nodiscard]] Json read_reply() const {
    if (fs::is_symlink(reply_file_))
      throw Failure(Verdict::crash, "protocol", "the audit reply file is a symlink");
    return parse_json(read_file(reply_file_));
  }

  // Calls `visit` for each fault that has not been detected. Removes a fault that raises an
  // exception, because any check would notice it.
  void for_each_undetected(const std::vector<Trial>& trials, const std::string& action,
                           const std::function<void(FaultOutcome&, const LaunchResult&)>& visit) {
    for (const Trial& trial : trials) {
      std::erase_if(faults_, [&](Fault& fault) {
        if (fault.outcome.is_detected) return false;
        emit_progress(
            fmt::format("{}: auditing {}", trial.problem_case.problem->name, trial.get_label()));
        buffers_.load(trial);
        set_request(action, {{"fault", fault.spec}});
        try {
          visit(fault.outcome, launcher_.launch(buffers_));
        } catch (const Failure&) {
          return true;
        }
        return false;
      });
    }
  }

  void inject_faults() {
    for_each_undetected(trials_, "inject", [](FaultOutcome& fault, const LaunchResult& result) {
      fault.changes_output = fault.is_detected = !result.check.is_ok();
    });
  }

  void measure_undetected_faults() {
    const double min_effect = kMinEffectInRoundings * trials_[0].problem_case.get_dtype().roundoff;
    for_each_undetected(select_timed_case_trials(trials_), "measure",
                        [&](FaultOutcome& fault, const LaunchResult&) {
                          const Json reply = read_reply();
                          const double effect = reply.at("effect");
                          fault.effect = std::max(effect, fault.effect.value_or(0));
                          fault.changes_output |=
                              effect >
                              std::max(min_effect, reply.at("rounding_error").get<double>());
                        });
  }

  void compare_with_suite() {
    for (const Trial& trial : list_suite_trials(trials_[0].problem_case)) {
      for (Fault& fault : faults_) {
        if (fault.outcome.is_detected_by_suite == true) continue;
        buffers_.load(trial);
        set_request("inject", {{"fault", fault.spec}});
        fault.outcome.is_detected_by_suite = !passes_suite_trial(buffers_, launcher_);
      }
    }
  }

  TrialBuffers& buffers_;
  const std::vector<Trial>& trials_;
  VariantLauncher launcher_;
  Json request_;
  fs::path reply_file_;
  std::list<Fault> faults_;
};

}  // namespace

std::vector<FaultOutcome> audit_check(TrialBuffers& buffers, const std::vector<Trial>& trials,
                                      const LoadedVariant& torch_form,
                                      const fs::path& scratch_directory, int fault_count) {
  return CaseAuditor(buffers, trials, torch_form, scratch_directory).run(fault_count);
}

}  // namespace kbench
