#include <boost/range/algorithm_ext/push_back.hpp>

#include "cli/commands.hpp"
#include "cli/gate_flags.hpp"
#include "cli/outputs.hpp"
#include "export/gbench.hpp"
#include "regression/render.hpp"
#include "result/report_files.hpp"

namespace kbench {
namespace {

Report merge_reports(ReportSpan reports) {
  Report merged_report = reports[0];
  for (const Report& report : reports.subspan(1)) {
    boost::push_back(merged_report.results, report.results);
  }
  return merged_report;
}

}  // namespace

ExitCode execute_compare(const Strings& arguments) {
  Parser parser(
      "compare OLD NEW [OPTIONS]",
      "Fails if a variant is slower in NEW than in OLD, or no longer passes. Each is a "
      "report,\nor a directory of reports from repeated runs.",
      "  kbench compare main.json branch.json\n"
      "  kbench compare main.json branch.json --threshold 5% --out gate.md --out gate.xml");
  OutputFlags outputs(parser, {"table", "json", "md", "csv", "junit", "gbench"});
  std::optional<double> threshold;
  add_threshold_flag(parser, threshold);
  const Strings input_paths = parser.parse(arguments);
  if (input_paths.size() != 2)
    throw UsageError("compare takes two reports: kbench compare OLD NEW");
  const Paths old_files = find_reports({input_paths[0]}),
              new_files = find_reports({input_paths[1]});
  outputs.validate(old_files);
  outputs.validate(new_files);

  const std::vector<Report> old_reports = read_reports(old_files),
                            new_reports = read_reports(new_files);
  const Comparison comparison =
      compare_reports(old_reports, new_reports, threshold.value_or(kDefaultThreshold));
  outputs.write([&](const std::string& format, bool use_color) {
    return format == "gbench" ? render_gbench(merge_reports(new_reports))
                              : render_comparison(comparison, format, use_color);
  });
  return comparison.has_failure() ? ExitCode::failed : ExitCode::ok;
}

}  // namespace kbench
