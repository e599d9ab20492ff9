#include "export/columns.hpp"
#include "leaderboard/leaderboard.hpp"
#include "result/json_writer.hpp"
#include "result/report_json.hpp"

namespace kbench {

void for_each_field(const HistoryPoint& point, auto visit) {
  visit("commit", point.commit);
  visit("timestamp", point.timestamp);
  visit("time_us", point.time_us);
}

void for_each_field(const Score& score, auto visit) {
  visit("group", score.group);
  visit("attempted", score.attempted_count);
  visit("correct", score.correct_count);
  visit("best_of", score.max_sources_per_case);
  visit("share_correct", score.correct_fraction);
  visit("geomean_speedup", score.geomean_speedup);
  visit("fast_p", score.fast_p);
}

void for_each_field(const Summary& summary, auto visit) {
  visit("device", summary.device);
  visit("conditions", summary.conditions);
  visit("cases", summary.case_count);
  visit("cases_with_baseline", summary.baseline_case_count);
  visit("baselines", summary.baselines);
  visit("scores", summary.scores);
  visit("unverifiable", summary.unverifiable_cases);
  visit("no_own_kernel", summary.framework_only_variants);
}

namespace {

struct EntryDocument {
  const Result& result;
  std::size_t environment_index;  // An index into LeaderboardDocument::environments.
};

struct RankingDocument {
  const CaseRanking& ranking;
  std::vector<EntryDocument> entries;
};

// Environments and source texts are stored once, and results refer to them.
struct LeaderboardDocument {
  const Leaderboard& leaderboard;
  std::vector<RankingDocument> rankings;
  std::vector<Labels> environments;
  std::map<std::string_view, std::string_view> source_texts;
};

void for_each_field(const EntryDocument& document, auto visit) {
  visit("environment", document.environment_index);
  visit("has_long_host_time", document.result.has_long_host_time());
  for_each_field(document.result, [&](std::string_view key, const auto& member) {
    if (key != "rounds_us" && key != "reruns_us") visit(key, member);
  });
}

void for_each_field(const RankingDocument& document, auto visit) {
  visit("device", document.ranking.device);
  visit("case", document.ranking.label);
  visit("conditions", document.ranking.conditions);
  visit("timer", document.ranking.timer);
  visit("unverifiable", document.ranking.unverifiable);
  visit("history", document.ranking.history);
  visit("baselines", select_shown_baselines(document.ranking.get_results()));
  visit("results", document.entries);
}

void for_each_field(const LeaderboardDocument& document, auto visit) {
  visit("kind", std::string_view("leaderboard"));  // find_reports() requires this key to be first.
  visit("schema", kReportSchema);
  visit("title", document.leaderboard.title);
  visit("by", document.leaderboard.options.keys);
  visit("fast_p", document.leaderboard.options.fast_p);
  visit("summaries", document.leaderboard.summaries);
  visit("boards", document.rankings);
  visit("environments", document.environments);
  visit("sources", document.source_texts);
}

LeaderboardDocument make_leaderboard_document(const Leaderboard& leaderboard) {
  LeaderboardDocument document{leaderboard};
  std::map<Labels, std::size_t> environment_indices;
  const auto add_environment = [&](const Labels& environment) {
    const auto [it, is_new] =
        environment_indices.try_emplace(environment, document.environments.size());
    if (is_new) document.environments.push_back(environment);
    return it->second;
  };
  const auto add_source_text = [&](const Source& source, const Report& report) {
    const auto it = report.sources.find(source.hash);
    if (it != report.sources.end()) document.source_texts.emplace(it->first, it->second);
  };
  for (const CaseRanking& ranking : leaderboard.rankings) {
    document.rankings.push_back({ranking});
    for (const LeaderboardEntry& entry : ranking.entries) {
      const Result& result = *entry.result;
      document.rankings.back().entries.push_back(
          {result, add_environment(entry.report->environment)});
      for (const Source& source : result.sources) add_source_text(source, *entry.report);
      if (result.reference) add_source_text(*result.reference, *entry.report);
    }
  }
  return document;
}

}  // namespace

std::string render_json(const Leaderboard& leaderboard) {
  return format_json_document(make_leaderboard_document(leaderboard));
}

}  // namespace kbench
