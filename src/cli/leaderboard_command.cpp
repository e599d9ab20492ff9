#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/outputs.hpp"
#include "leaderboard/leaderboard.hpp"
#include "problem/expression.hpp"
#include "result/report_files.hpp"

namespace kbench {
namespace {

std::vector<double> parse_speedups(const std::string& list) {
  std::vector<double> speedups;
  for (const std::string& text : split(list, ",")) {
    if (speedups.emplace_back(parse_real(text)) < 0) throw UsageError("'{}' is negative", text);
  }
  return speedups;
}

}  // namespace

ExitCode execute_leaderboard(const Strings& arguments) {
  Parser parser("leaderboard REPORT_OR_DIR... [OPTIONS]",
                "Ranks the results of stored reports, case by case and across problems.",
                "  kbench leaderboard results\n"
                "  kbench leaderboard results --by model --out leaderboard.html");
  OutputFlags outputs(parser, {"table", "json", "md", "csv", "html"});
  SummaryOptions options;
  std::string title;
  const auto set_keys = [&](const std::string& value) {
    if (!value.empty()) options.keys = split(value, ",");
  };
  const auto set_fast_p = [&](const std::string& value) {
    if (!value.empty()) options.fast_p = parse_speedups(value);
  };
  parser.add_option("--title", "TEXT", title, "the title of the page");
  parser.set_group("Across problems");
  parser.add_option("--by", "KEY,KEY", set_keys,
                    "the meta keys to group by; default: the variant's name");
  parser.add_option("--over", "BASELINE", options.baseline,
                    "default: torch-eager, else the library");
  parser.add_option("--fast-p", "LIST", set_fast_p,
                    "the speedup thresholds of fast_p; default: 1,2");
  const Strings input_paths = parser.parse(arguments);
  if (input_paths.empty())
    throw UsageError("name reports or their directory: kbench leaderboard results");
  const Paths files = find_reports(input_paths);
  outputs.validate(files);

  Leaderboard leaderboard(read_reports(files), options);
  if (leaderboard.rankings.empty()) throw UsageError("{}: no results to rank", join(input_paths));
  if (!title.empty()) leaderboard.title = title;
  for (const Report& report : leaderboard.reports) {
    if (report.interrupted)
      print_message("kbench: " + report.file.string() + " is incomplete: the run ended early");
  }
  outputs.write([&](const std::string& format, bool use_color) {
    if (format == "html") return render_html(leaderboard);
    if (format == "json") return render_json(leaderboard);
    if (format == "csv") return render_csv(leaderboard);
    return render_text(leaderboard, format == "md", use_color);
  });
  return ExitCode::ok;
}

}  // namespace kbench
