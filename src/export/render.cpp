#include "export/render.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "export/columns.hpp"
#include "export/gbench.hpp"
#include "export/junit.hpp"
#include "result/report_files.hpp"
#include "result/report_json.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

std::string format_case_heading(const Report& report, const ResultList& results) {
  const Result& first = *results.front();
  Strings details{report.get_environment_value("device"), first.settings.cache + " cache"};
  const auto gpu_result = std::ranges::find_if(
      results, [](const Result* result) { return result->timer && result->device_type == "cuda"; });
  if (gpu_result != results.end()) details.push_back("timed by " + *(*gpu_result)->timer);
  if (first.seed != report.results.front().seed || first.seed != report.results.back().seed) {
    details.push_back(fmt::format("seed {}", first.seed));
  }
  for (const std::string& flag : format_settings_flags(first.settings)) {
    if (!flag.starts_with("--cache")) details.push_back(flag);
  }
  boost::push_back(details, format_assignments(first.variables));
  return fmt::format("{} ({})", format_case_label(first), join(details));
}

struct Footnote {
  Strings variants;
  std::string text;
  std::string command;  // The command that reproduces the failure, or empty.
};

// Collects reasons and warnings. Variants with the same text and no command share one footnote.
std::vector<Footnote> collect_footnotes(const ResultList& results) {
  std::vector<Footnote> footnotes;
  const auto add_footnote = [&](const Result& result, const std::string& text,
                                const std::string& command = "") {
    const auto it = std::ranges::find(footnotes, text, &Footnote::text);
    Footnote& footnote = it != footnotes.end() && command.empty() ? *it : footnotes.emplace_back();
    footnote.variants.push_back(result.variant);
    footnote.text = text;
    footnote.command = command;
  };
  for (const Result* result : results) {
    if (result->reason)
      add_footnote(*result, explain_verdict(*result), result->reproduction_command.value_or(""));
    for (const std::string& warning : result->warnings)
      add_footnote(*result, "warning: " + warning);
    if (result->suite_verdict &&
        (result->suite_verdict == "pass") != (result->verdict == Verdict::pass)) {
      add_footnote(*result, fmt::format("note: it would {} KernelBench's own check",
                                        *result->suite_verdict));
    }
    if (result->profile) add_footnote(*result, "profile: " + *result->profile);
  }
  return footnotes;
}

std::string render_footnotes(const ResultList& results) {
  constexpr std::size_t kIndent = 4;
  std::string text;
  for (const Footnote& footnote : collect_footnotes(results)) {
    text += wrap_text(join(footnote.variants) + "  " + footnote.text, kIndent);
    // The command is not wrapped, so that it can be pasted into a shell.
    if (!footnote.command.empty())
      text += replace_control_characters("    repeat with: " + footnote.command + "\n");
  }
  return text;
}

std::vector<Section> make_case_sections(const Report& report) {
  std::vector<Section> sections;
  for (const ResultList& results : group_results_by_case(report)) {
    sections.push_back({format_case_heading(report, results),
                        make_result_table(results, make_display_columns(results)),
                        render_footnotes(results)});
  }
  return sections;
}

std::string render_report_csv(const Report& report) {
  ResultList all_results;
  for (const ResultList& results : group_results_by_case(report))
    boost::push_back(all_results, results);
  return render_csv(make_result_table(all_results, make_csv_columns(all_results)));
}

}  // namespace

Strings list_report_formats() { return {"table", "json", "md", "csv", "html", "junit", "gbench"}; }

std::string infer_output_format(const fs::path& path, const Strings& formats) {
  const Labels extensions{{"table", ".txt"},
                          {"json", ".json"},
                          {"md", ".md"},
                          {"csv", ".csv"},
                          {"html", ".html"},
                          {"junit", ".xml"},
                          {"gbench", kGbenchExtension}};
  const std::string double_extension = get_extension(path.stem()) + get_extension(path);
  const std::string file_extension =
      double_extension == kGbenchExtension ? double_extension : get_extension(path);
  Strings supported_extensions;
  for (const std::string& format : formats) {
    if (file_extension == supported_extensions.emplace_back(extensions.at(format))) return format;
  }
  if (path == "/dev/null") return formats.front();
  throw UsageError("--out {}: the extension selects the format; use one of {}", path.string(),
                   join(supported_extensions));
}

std::string render_report(const Report& report, const std::string& format, bool use_color) {
  if (format == "json") return render_json(report);
  if (format == "junit") return render_junit(make_junit_tests(report));
  if (format == "gbench") return render_gbench(report);
  if (format == "csv") return render_report_csv(report);
  return render_sections(make_case_sections(report), format == "md", use_color);
}

}  // namespace kbench
