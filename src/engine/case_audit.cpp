#include "engine/case_audit.hpp"

#include "engine/memory_budget.hpp"
#include "util/error.hpp"
#include "verify/trivial_outputs.hpp"

namespace kbench {
namespace {

CaseAudit audit_case(Device& device, const PendingCase& pending, const RunOptions& options,
                     int fault_count) {
  const Case& timed_case = pending.get_timed_case();
  CaseAudit audit{timed_case.problem->name + " " + timed_case.get_label()};
  const PendingVariant& torch_form = pending.variants.at(0);
  if (torch_form.skip_reason)
    throw MachineError("{}: {}", audit.label, torch_form.skip_reason->reason);
  require_memory(device, pending);
  pending.start_workers();
  try {
    TrialBuffers buffers(device, load_reference(pending.reference, timed_case), pending.trials,
                         pending.seed, options.settings.tolerance);
    if (const auto trivial_output =
            find_passing_trivial_output(buffers, select_timed_case_trials(pending.trials))) {
      audit.unverifiable_reason = fmt::format("an output of {} passes", *trivial_output);
    } else {
      audit.faults =
          audit_check(buffers, pending.trials,
                      load_variant(torch_form, pending.trials, pending.requested_dtypes),
                      torch_form.worker->get_spec().policy.scratch_directory, fault_count);
    }
  } catch (const ReferenceError& error) {
    audit.unverifiable_reason = error.what();
  } catch (const Failure& failure) {
    audit.unverifiable_reason = "its PyTorch form fails without a fault: " + failure.reason;
  }
  pending.unmap_memory();
  return audit;
}

}  // namespace

std::vector<CaseAudit> audit_cases(const Session& session, const EvaluationRequest& request,
                                   int fault_count) {
  const DeviceSelection& device = session.get_device();
  Evaluation evaluation(request, device, Evaluation::Probes::omit);
  std::vector<CaseAudit> audits;
  for (; !evaluation.get_cases().empty(); evaluation.release_first_case()) {
    audits.push_back(
        audit_case(*device.device, evaluation.get_cases().front(), request.options, fault_count));
  }
  return audits;
}

}  // namespace kbench
