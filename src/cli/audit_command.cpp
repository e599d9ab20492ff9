// `kbench audit`: which injected faults does a problem's check detect?
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/input_files.hpp"
#include "cli/outputs.hpp"
#include "engine/case_audit.hpp"
#include "export/table.hpp"
#include "util/json.hpp"

namespace kbench {
namespace {

constexpr Index kMaxFaultCount = 10'000;

std::string describe_detection(const FaultOutcome& fault, bool is_detected) {
  return !fault.changes_output ? "no effect" : is_detected ? "detected" : "missed";
}

Section make_audit_section(const CaseAudit& audit) {
  if (!audit.unverifiable_reason.empty())
    return {audit.label, {}, wrap_text("unverifiable: " + audit.unverifiable_reason, 4)};
  const bool has_suite = !audit.faults.empty() && audit.faults[0].is_detected_by_suite;
  Table table{{{"fault"}, {"kbench"}}};
  if (has_suite) table.columns.push_back({"KernelBench"});
  for (const FaultOutcome& fault : audit.faults) {
    Strings cells{fault.description, describe_detection(fault, fault.is_detected)};
    if (fault.is_missed()) cells[1] += fmt::format(", effect {:.1e}", fault.effect.value_or(0));
    if (has_suite) cells.push_back(describe_detection(fault, *fault.is_detected_by_suite));
    table.rows.push_back({cells, fault.is_missed()      ? RowStyle::failure
                                 : fault.changes_output ? RowStyle::plain
                                                        : RowStyle::dimmed});
  }
  const auto count_faults = [&](auto predicate) {
    return std::ranges::count_if(audit.faults, predicate);
  };
  std::string summary = fmt::format("Of {} faults that change the output, kbench missed {}",
                                    count_faults(&FaultOutcome::changes_output),
                                    count_faults(&FaultOutcome::is_missed));
  if (has_suite)
    summary +=
        fmt::format(" and KernelBench's check {}", count_faults(&FaultOutcome::is_missed_by_suite));
  return {audit.label, table, summary + ".\n"};
}

std::string render_audits_as_json(const std::vector<CaseAudit>& audits, std::uint64_t seed) {
  Json cases = Json::array();
  for (const CaseAudit& audit : audits) {
    Json faults = Json::array();
    for (const FaultOutcome& fault : audit.faults) {
      faults.push_back({{"kind", fault.kind},
                        {"description", fault.description},
                        {"changes_answer", fault.changes_output},
                        {"effect", fault.effect},
                        {"detected", fault.is_detected},
                        {"detected_by_suite", fault.is_detected_by_suite}});
    }
    cases.push_back({{"case", audit.label},
                     {"unverifiable",
                      audit.unverifiable_reason.empty() ? Json() : Json(audit.unverifiable_reason)},
                     {"faults", faults}});
  }
  return dump_json({{"kind", "audit"}, {"seed", seed}, {"cases", cases}}, 1) + "\n";
}

// Returns a request in which each case's only variant is the problem's eager PyTorch form.
EvaluationRequest make_audit_request(std::vector<Job> jobs, const RunOptions& options) {
  for (Job& job : jobs) {
    const std::vector<Variant> baselines = list_torch_baselines(*job.problem);
    if (baselines.empty()) {
      throw UsageError(
          R"({} has no PyTorch form to inject faults into; add "torch": {{"source": FILE}})",
          job.problem->target);
    }
    job = {job.problem, job.sweep, {baselines[0].name}};
  }
  return make_request(jobs, options);
}

}  // namespace

ExitCode execute_audit(const Strings& arguments) {
  Parser parser(
      "audit PROBLEM... [OPTIONS]",
      "Injects faults into each problem's PyTorch form, and lists those that its check detects.",
      "  kbench audit Problem.py --batch-size 8\n  kbench audit softmax layernorm --faults 50");
  OutputFlags outputs(parser, {"table", "json", "md"});
  std::size_t fault_count = 24;
  parser.add_count("--faults", kMaxFaultCount, fault_count, "maximum faults per case; default: 24");
  RunArguments run_arguments = parse_run_arguments(parser, arguments, Positionals::problems);
  outputs.validate(list_input_files(run_arguments));
  const EvaluationRequest audit_request =
      make_audit_request(run_arguments.jobs, run_arguments.options);
  const std::vector<CaseAudit> audits = audit_cases(Session(run_arguments.options.device),
                                                    audit_request, static_cast<int>(fault_count));
  outputs.write([&](const std::string& format, bool use_color) {
    if (format == "json") return render_audits_as_json(audits, run_arguments.options.seeds[0]);
    std::vector<Section> sections;
    std::ranges::transform(audits, std::back_inserter(sections), make_audit_section);
    return render_sections(sections, format == "md", use_color);
  });
  const bool detects_all_faults = std::ranges::all_of(audits, [](const CaseAudit& audit) {
    return audit.unverifiable_reason.empty() &&
           std::ranges::none_of(audit.faults, &FaultOutcome::is_missed);
  });
  return detects_all_faults ? ExitCode::ok : ExitCode::failed;
}

}  // namespace kbench
