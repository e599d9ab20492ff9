// A leaderboard: the ranking of each case, the summaries across problems, and their renderers.
#pragma once

#include "leaderboard/summary.hpp"

namespace kbench {

struct Leaderboard {
  explicit Leaderboard(std::vector<Report> input_reports, SummaryOptions summary_options = {})
      : reports(std::move(input_reports)),
        options(std::move(summary_options)),
        rankings(make_case_rankings(reports)),
        summaries(summarize_rankings(rankings, options)) {}
  Leaderboard(const Leaderboard&) = delete;
  Leaderboard& operator=(const Leaderboard&) = delete;

  std::string title = "kbench leaderboard";
  std::vector<Report> reports;
  SummaryOptions options;
  std::vector<CaseRanking> rankings;
  std::vector<Summary> summaries;
};

// Renders Markdown if `markdown` is true, and terminal text otherwise.
std::string render_text(const Leaderboard& leaderboard, bool markdown, bool use_color);
std::string render_csv(const Leaderboard& leaderboard);
std::string render_json(const Leaderboard& leaderboard);
// Renders a self-contained page, with its styles, scripts and data inline.
std::string render_html(const Leaderboard& leaderboard);

}  // namespace kbench
