#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "export/columns.hpp"
#include "leaderboard/leaderboard.hpp"

namespace kbench {
namespace {

std::string format_rank_with_medal(const Result& result) {
  constexpr std::array<const char*, 3> kMedals{"🥇 ", "🥈 ", "🥉 "};
  if (!result.rank) return "";
  return (*result.rank <= std::ssize(kMedals) ? kMedals.at(*result.rank - 1) : "") +
         std::to_string(*result.rank);
}

std::string format_section_heading(const std::string& subject, Strings details) {
  std::erase(details, "");
  return fmt::format("{} ({})", subject, join(details));
}

// Returns whether two results have the same variant name and meta, as after edits to one file.
bool has_duplicate_labels(const ResultList& results) {
  std::set<std::pair<std::string, Labels>> labels;
  return !std::ranges::all_of(results, [&](const Result* result) {
    return labels.emplace(result->variant, result->meta).second;
  });
}

// Joins the lines up to the first that does not end in ':' or ',', so that a compiler's context
// line such as "In function f:" is followed by the error.
std::string get_first_message(const std::string& text) {
  Strings lines;
  for (const std::string& line : split(text, "\n")) {
    lines.push_back(line);
    if (!line.ends_with(':') && !line.ends_with(',')) break;
  }
  return join(lines, " ");
}

Section make_ranking_section(const CaseRanking& ranking) {
  const bool has_mixed_settings =
      std::ranges::any_of(ranking.entries, [&](const LeaderboardEntry& entry) {
        return describe_settings(*entry.result) != describe_settings(ranking.get_first_result());
      });
  ResultList ranked_results;
  std::string notes;
  for (const LeaderboardEntry& entry : ranking.entries) {
    const Result& result = *entry.result;
    if (result.rank) {
      ranked_results.push_back(&result);
      continue;
    }
    const std::string explanation = !result.time_us ? get_first_message(explain_verdict(result))
                                    : ranking.unverifiable
                                        ? "not ranked: the case is unverifiable"
                                        : "not ranked: it launched no kernel of its own";
    Strings labels;
    for (const auto& [key, value] : result.meta)
      labels.push_back(fmt::format(" {}={}", key, value));
    if (has_mixed_settings) labels.push_back(" " + describe_settings(result));
    notes += wrap_text(fmt::format("{}{}  {}", result.variant, join(labels, ""), explanation), 4);
  }
  const std::string timer = ranking.timer.empty() ? "" : "timed by " + ranking.timer;
  Section section{
      format_section_heading(ranking.label, {ranking.device, timer, ranking.conditions}),
      {},
      notes};
  if (ranked_results.empty()) return section;
  std::vector<ResultColumn> columns = make_display_columns(ranked_results);
  columns.front().format_cell = format_rank_with_medal;
  columns.pop_back();  // Drops the verdict column, because every ranked result passed.
  std::ranges::copy(make_meta_columns(ranked_results, ""), std::back_inserter(columns));
  if (has_mixed_settings) columns.push_back({{"settings"}, describe_settings});
  if (has_duplicate_labels(ranked_results)) columns.push_back({{"measured"}, &Result::timestamp});
  section.table = make_result_table(ranked_results, columns);
  return section;
}

std::string format_percentage(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

Section make_summary_section(const Summary& summary, const SummaryOptions& options) {
  Table table{{{join(options.keys, " / ")},
               {"attempted", true},
               {"correct", true},
               {"share correct", true},
               {"geomean speedup", true}}};
  for (const double p : options.fast_p) table.columns.push_back({fmt::format("fast_{}", p), true});
  table.columns.push_back({"best of", true});
  for (const Score& score : summary.scores) {
    Strings cells{score.group, std::to_string(score.attempted_count),
                  fmt::format("{}/{}", score.correct_count, summary.case_count),
                  format_percentage(score.correct_fraction),
                  score.geomean_speedup ? format_ratio(*score.geomean_speedup) : ""};
    std::ranges::transform(score.fast_p, std::back_inserter(cells), format_percentage);
    cells.resize(table.columns.size());
    cells.back() = std::to_string(score.max_sources_per_case);
    table.rows.push_back({cells});
  }
  std::string notes =
      "A failed or missing case counts as a failure. Each group's best source counts.\n";
  if (!summary.baselines.empty()) {
    notes += wrap_text(
        fmt::format("Speedups and fast_p are over {}, on the {} of {} cases that have a baseline.",
                    join(summary.baselines), summary.baseline_case_count, summary.case_count),
        4);
  }
  for (const std::string& label : summary.unverifiable_cases)
    notes += wrap_text("excluded as unverifiable: " + label, 4);
  for (const std::string& name : summary.framework_only_variants) {
    notes += wrap_text("no kernel of its own, so not counted as correct: " + name, 4);
  }
  return {format_section_heading("Across problems", {summary.device, summary.conditions}), table,
          notes};
}

}  // namespace

std::string render_text(const Leaderboard& leaderboard, bool markdown, bool use_color) {
  std::vector<Section> sections;
  sections.reserve(leaderboard.rankings.size() + leaderboard.summaries.size());
  for (const CaseRanking& ranking : leaderboard.rankings)
    sections.push_back(make_ranking_section(ranking));
  // Summaries come last in a terminal, where they stay visible, and first in Markdown.
  const auto ranking_count = std::ssize(sections);
  for (const Summary& summary : leaderboard.summaries)
    sections.push_back(make_summary_section(summary, leaderboard.options));
  if (!markdown) return render_sections(sections, false, use_color);
  std::rotate(sections.begin(), sections.begin() + ranking_count, sections.end());
  return "## " + escape_markdown(leaderboard.title) + "\n\n" +
         render_sections(sections, true, false);
}

std::string render_csv(const Leaderboard& leaderboard) {
  ResultList results;
  Strings devices;
  for (const CaseRanking& ranking : leaderboard.rankings) {
    std::ranges::copy(ranking.get_results(), std::back_inserter(results));
    devices.resize(results.size(), ranking.device);
  }
  Table table = make_result_table(results, make_csv_columns(results));
  table.columns.insert(table.columns.begin(), {"device"});
  for (std::size_t i = 0; i < results.size(); ++i)
    table.rows[i].cells.insert(table.rows[i].cells.begin(), devices[i]);
  return render_csv(table);
}

}  // namespace kbench
