#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/gate_flags.hpp"
#include "cli/input_files.hpp"
#include "cli/outputs.hpp"
#include "cli/run_flags.hpp"
#include "cli/unchecked_files.hpp"
#include "engine/session.hpp"
#include "export/render.hpp"
#include "leaderboard/leaderboard.hpp"
#include "regression/render.hpp"
#include "result/report_json.hpp"

namespace kbench {
namespace {

fs::path make_default_report_path(const std::string& target, const RegressionGate& gate) {
  const std::string name =
      fmt::format("{}-{:%Y%m%d-%H%M%S}-{}.json", get_basename(target).stem().string(),
                  fmt::localtime(std::time(nullptr)), getpid());
  fs::path directory = kResultsDirectory;
  // A search for reports omits hidden directories.
  if (gate.would_join_baseline(directory / name)) directory /= ".gated";
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) {
    throw UsageError("cannot create the directory {}: {}. Pass an output file with --out.",
                     directory.string(), error.message());
  }
  return directory / name;
}

// If the run has a `comparison`, md and junit show it instead of `report`; table and json show
// both.
std::string render_run(const Report& report, const std::optional<Comparison>& comparison,
                       const std::string& format, bool use_color) {
  if (format == "html") return render_html(Leaderboard({report}));
  if (!comparison) return render_report(report, format, use_color);
  if (format == "json")
    return render_json(report, render_comparison(*comparison, format, use_color));
  if (format == "md" || format == "junit") return render_comparison(*comparison, format, use_color);
  const std::string results = render_report(report, format, use_color);
  return format == "table" ? results + "\n" + render_comparison(*comparison, format, use_color)
                           : results;
}

// In `run`, unlike `compare`, a failing variant fails the gate even if its old version failed too.
void mark_all_failures(Comparison& comparison) {
  for (Change& change : comparison.changes) {
    change.is_failure |= change.new_result != nullptr && change.new_result->is_failure();
  }
}

ExitCode get_exit_code(const Report& report) {
  if (std::ranges::any_of(report.results, &Result::is_failure)) return ExitCode::failed;
  UncheckedFiles unchecked_files;
  for (const Result& result : report.results) unchecked_files.add(result);
  unchecked_files.throw_if_any();
  if (std::ranges::count(report.results, Verdict::pass, &Result::verdict) > 0) return ExitCode::ok;
  throw MachineError("every variant was skipped, so nothing was checked");
}

}  // namespace

ExitCode execute_run(const Strings& arguments) {
  Parser parser(
      "[run] PROBLEM|CONFIG.json|SUITE.json [OPTIONS] [FILE...]",
      "Checks and times a problem's built-in variants, and your own CUDA, C++ and Python files.",
      "  kbench softmax --n 1e6 mine.cu\n"
      "  kbench softmax --n 1e3,1e6,2^26 --dtype f32,f16 --out sweep.csv\n"
      "  kbench softmax mine.cu -D BLOCK=128,256,512 --variant tuned\n"
      "  kbench softmax mine.cu --against origin/main --out gate.md\n"
      "  kbench run my_problem.json --strict");
  OutputFlags outputs(parser, list_report_formats());
  RegressionFlags gate_flags(parser);
  build_work_tree(arguments);
  const RunArguments run_arguments = parse_run_arguments(parser, arguments);
  const GateOptions gate_options = gate_flags.get_options();
  EvaluationRequest request = make_request(run_arguments.jobs, run_arguments.options);
  request.options.compiles_without_gpu = true;
  RegressionGate gate(gate_options, run_arguments.jobs, request);

  const bool uses_default_output = outputs.files.empty();
  if (uses_default_output) outputs.files = {make_default_report_path(run_arguments.target, gate)};
  outputs.validate(list_input_files(run_arguments));
  outputs.validate(gate.get_baseline_files());
  for (const std::string& file : outputs.files) {
    if (!gate.would_join_baseline(file)) continue;
    throw UsageError(
        "--out {} would add this run to the baseline that it is compared with; choose another "
        "directory",
        file);
  }
  request.options.report_paths = gate.get_baseline_files();
  boost::push_back(request.options.report_paths, outputs.files);
  request.options.report_paths.emplace_back(kResultsDirectory);
  if (run_arguments.profile) request.options.profile_directory = kResultsDirectory;

  std::optional<Session> session;
  Report report;
  std::exception_ptr run_exception;
  try {
    session.emplace(request.options.device);
    gate.require_comparable_device(session->get_device());
    evaluate_and_append(report, *session, request);
  } catch (...) {
    run_exception = std::current_exception();
    report.interrupted = true;
  }
  gate.extract_old_results(report);
  std::optional<Comparison> comparison;
  try {
    if (!run_exception) comparison = gate.compare_until_conclusive(*session, report);
  } catch (...) {
    run_exception = std::current_exception();
  }
  if (comparison) mark_all_failures(*comparison);
  if (!report.results.empty()) {
    if (report.interrupted)
      outputs.redirect_protected_files({outputs.files.begin(), outputs.files.end()},
                                       "the run ended early");
    outputs.redirect_protected_files(list_dependencies(report), "the run read it");
    outputs.write([&](const auto& format, bool use_color) {
      return render_run(report, comparison, format, use_color);
    });
    if (uses_default_output) print_message("report: " + outputs.files[0]);
  } else if (uses_default_output) {
    rmdir(kResultsDirectory);  // This fails unless the directory is empty.
  }
  if (run_exception) std::rethrow_exception(run_exception);
  return comparison && comparison->has_failure() ? ExitCode::failed : get_exit_code(report);
}

}  // namespace kbench
