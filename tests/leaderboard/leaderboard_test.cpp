#include "leaderboard/leaderboard.hpp"

#include <algorithm>

#include "result/report_json.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Returns the ranks and variant names, for example "1 a, 2 b, - c".
std::string format_ranks(const CaseRanking& ranking) {
  Strings labels;
  for (const Result* result : ranking.get_results()) {
    labels.push_back((result->rank ? std::to_string(*result->rank) : "-") + " " + result->variant);
  }
  return join(labels);
}

std::string format_ranks(std::vector<Report> reports) {
  Strings descriptions;
  for (const CaseRanking& ranking : make_case_rankings(reports))
    descriptions.push_back(format_ranks(ranking));
  return join(descriptions, "; ");
}

Result with_later_timestamp(Result result) {
  result.timestamp = "2027-06-01T00:00:00Z";
  return result;
}

TEST(CaseRankingTest, RanksPassesAndListsOtherResultsLast) {
  Result framework_only = make_passing_result("framework_only", 1);
  framework_only.launches_only_framework_kernels = true;
  EXPECT_EQ(
      format_ranks({make_report(
          {make_failing_result("skip", Verdict::skipped), make_failing_result("bad"),
           framework_only, make_passing_result("slow", 20), make_passing_result("fast", 10)})}),
      "1 fast, 2 slow, - framework_only, - bad, - skip");
}

TEST(CaseRankingTest, WidensIntervalsOfResultsFromSeparateRuns) {
  EXPECT_EQ(
      format_ranks({make_report({make_passing_result("a", 100), make_passing_result("b", 101)})}),
      "1 a, 2 b");
  EXPECT_EQ(
      format_ranks({make_report({make_passing_result("a", 100)}),
                    make_report({make_passing_result("b", 101), make_passing_result("c", 110)})}),
      "1 a, 1 b, 3 c");
}

TEST(CaseRankingTest, ComparesSeparateRunsWithCommonTimer) {
  Result timed_by_events = make_passing_result("a", 100);
  timed_by_events.timer = "events";
  timed_by_events.time_us = 80;
  EXPECT_EQ(
      format_ranks({make_report({timed_by_events}), make_report({make_passing_result("b", 90)})}),
      "1 b, 2 a");
}

TEST(CaseRankingTest, SeparatesDevicesProblemHashesAndRelaxedSettings) {
  const Report first = make_report({make_passing_result("a", 10)});
  EXPECT_EQ(format_ranks({first, make_report({make_passing_result("b", 1)}, "GPU B")}), "1 a; 1 b");
  Result other = make_passing_result("b", 1);
  for (const Settings& settings :
       {Settings{.cache = "hot"}, {.shapes = "timed"}, {.tolerance = 0.1}}) {
    other.settings = settings;
    EXPECT_EQ(format_ranks({first, make_report({other})}), "1 a; 1 b");
  }
  other.settings = {.strict = true};
  EXPECT_EQ(format_ranks({first, make_report({other})}), "1 b, 2 a");
  other.problem_hash = "other";
  EXPECT_EQ(format_ranks({first, make_report({other})}), "1 a; 1 b");
}

TEST(CaseRankingTest, UsesNewestResultOfSourceNotFastest) {
  const Report older_report =
      make_report({make_passing_result("a", 5), make_passing_result("b", 10)});
  Result renamed = with_later_timestamp(make_passing_result("a", 20));
  renamed.variant = "a2";
  EXPECT_EQ(format_ranks({make_report({renamed}), older_report}), "1 b, 2 a2");
  EXPECT_EQ(
      format_ranks({make_report({with_later_timestamp(make_failing_result("a"))}), older_report}),
      "1 b, - a");
  EXPECT_EQ(
      format_ranks({make_report({with_later_timestamp(make_failing_result("a", Verdict::skipped))}),
                    older_report}),
      "1 a, 2 b");
  renamed.flags = {"-DBLOCK=64"};
  EXPECT_EQ(format_ranks({make_report({renamed}), older_report}), "1 a, 2 b, 3 a2");
}

TEST(CaseRankingTest, TreatsSameTextInCuAndCppFilesAsDifferentPrograms) {
  Result on_cpu = with_later_timestamp(make_passing_result("a", 5));
  on_cpu.variant = "b";
  on_cpu.sources[0].path = "b.cpp";
  EXPECT_EQ(format_ranks({make_report({make_failing_result("a"), on_cpu})}), "1 b, - a");
}

TEST(CaseRankingTest, FailureWithOneSeedOverridesPassInSameRun) {
  Result second_seed = with_later_timestamp(make_passing_result("a", 5));
  second_seed.seed = 2;
  EXPECT_EQ(format_ranks({make_report({make_failing_result("a"), second_seed})}), "- a");
}

TEST(CaseRankingTest, RankingIsIndependentOfReportOrder) {
  std::mt19937 rng(1);
  std::vector<Report> reports;
  for (int i = 10; i < 60; ++i) {
    const std::string name(1, 'a' + i % 12);
    Result result = make_passing_result(name, std::uniform_real_distribution(10.0, 12.0)(rng));
    result.timestamp = "2027-01-01T00:00:" + std::to_string(i) + "Z";
    reports.push_back(make_report({result}));
  }
  const std::string expected = format_ranks(reports);
  EXPECT_EQ(std::ranges::count(expected, ','), 11);
  for (int i = 0; i < 20; ++i) {
    std::ranges::shuffle(reports, rng);
    EXPECT_EQ(format_ranks(reports), expected);
  }
}

TEST(CaseRankingTest, HistoryHasVariantTimeAtEachCommit) {
  std::vector<Report> reports{
      make_report({with_later_timestamp(make_passing_result("a", 8))}),
      make_report({make_passing_result("a", 10), make_passing_result("b", 1)})};
  reports[0].environment["git_commit"] = "111";
  reports[1].environment["git_commit"] = "222";
  const auto history = make_case_rankings(reports).at(0).history;
  ASSERT_EQ(history.size(), 1);
  EXPECT_EQ(history.at("a").at(0).commit, "222");
  EXPECT_NEAR(history.at("a").at(1).time_us, 8, 1e-9);
}

// Model x has speedups of 4 (the best of two) on p1 and 0.5 on p2, fails p3 and omits p4. Model y
// launches only framework kernels on p1, and has a speedup of 1.5 on p4.
std::vector<Report> make_two_model_reports() {
  const auto with_model = [](const char* model, const Result& result) {
    return with_meta(result, {{"model", model}});
  };
  Result framework_only = make_passing_result("y1", 1, "p1"),
         tuned = make_passing_result("tuned", 1, "p3");
  framework_only.launches_only_framework_kernels = tuned.built_in = true;
  Report baselines = make_report({});
  for (const char* problem : {"p1", "p2", "p3", "p4"}) {
    baselines.results.push_back(as_baseline(make_passing_result("library", 120, problem)));
  }
  return {baselines,
          make_report({with_model("x", make_passing_result("x1", 30, "p1")),
                       with_model("x", make_passing_result("x2", 60, "p1")),
                       with_model("x", make_passing_result("x3", 240, "p2")),
                       with_model("x", make_failing_result("x4", Verdict::wrong, "p3")),
                       with_model("x", tuned),
                       with_model("x", make_failing_result("x5", Verdict::unverifiable, "p5"))}),
          make_report({with_model("y", framework_only),
                       with_model("y", make_passing_result("y2", 80, "p4"))})};
}

TEST(SummaryTest, CountsFailedAndMissingProblemsAsFailures) {
  const Summary summary =
      Leaderboard(make_two_model_reports(), {.keys = {"model"}}).summaries.at(0);
  EXPECT_EQ(summary.case_count, 4);
  EXPECT_THAT(summary.unverifiable_cases, ElementsAre(HasSubstr("p5")));
  EXPECT_THAT(summary.framework_only_variants, ElementsAre(HasSubstr("y1")));
  ASSERT_EQ(summary.scores.size(), 2);
  const Score &x = summary.scores[0], &y = summary.scores[1];
  EXPECT_EQ(std::tie(x.group, x.attempted_count, x.correct_fraction, x.max_sources_per_case),
            std::tuple("x", 3, 0.5, 2));
  EXPECT_NEAR(*x.geomean_speedup, std::sqrt(2), 1e-9);
  EXPECT_THAT(x.fast_p, ElementsAre(0.25, 0.25));
  EXPECT_EQ(std::tie(y.group, y.attempted_count, y.correct_fraction, y.max_sources_per_case),
            std::tuple("y", 2, 0.25, 1));
  EXPECT_THAT(y.fast_p, ElementsAre(0.25, 0));
}

TEST(SummaryTest, CreditsEveryGroupThatSubmittedSameSource) {
  const Leaderboard leaderboard(
      {make_report({with_meta(make_passing_result("a", 1), {{"model", "x"}})}),
       make_report({with_meta(make_passing_result("a", 1), {{"model", "y"}})})},
      {.keys = {"model"}});
  const auto is_correct = testing::Field(&Score::correct_count, 1);
  EXPECT_THAT(leaderboard.summaries.at(0).scores, ElementsAre(is_correct, is_correct));
}

TEST(SummaryTest, BaselineIsTorchThenLibraryAndCpuOnlyIfRequested) {
  const auto get_baselines = [](const std::map<std::string, double>& speedups,
                                const std::string& requested_baseline = "") {
    Result result = make_passing_result("a", 1);
    result.speedup = speedups;
    return join(Leaderboard({make_report({result})}, {.baseline = requested_baseline})
                    .summaries.at(0)
                    .baselines);
  };
  EXPECT_EQ(get_baselines({{"cpu", 9}, {"cudnn", 2}, {"torch-eager", 3}}), "torch-eager");
  EXPECT_EQ(get_baselines({{"cpu", 9}, {"cudnn", 2}}), "cudnn");
  EXPECT_EQ(get_baselines({{"cpu", 9}}), "");
  EXPECT_EQ(get_baselines({{"cpu", 9}, {"cudnn", 2}}, "cpu"), "cpu");
}

TEST(CaseRankingTest, TableShowsTimestampsForDuplicateNamesAndTruncatesReasons) {
  Result edited = with_later_timestamp(make_passing_result("mine", 5)),
         broken = make_failing_result("broken", Verdict::build_error);
  edited.sources[0].hash = "edited";
  broken.reason = "a.cu: In f:\na.cu:1: stray token\nand many more";
  const auto render_table = [](const std::vector<Result>& results) {
    return render_text(Leaderboard({make_report(results)}), false, false);
  };
  EXPECT_THAT(render_table({make_passing_result("mine", 10), edited}),
              testing::ContainsRegex("mine +5.00 µs[^\n]* 2027-06-01T00:00:00Z\n"));
  EXPECT_THAT(
      render_table({edited, broken}),
      AllOf(HasSubstr("stray token"), Not(HasSubstr("many more")), Not(HasSubstr("measured"))));
}

using LeaderboardCommandTest = Workspace;

TEST_F(LeaderboardCommandTest, EscapesUserTextInEveryFormat) {
  Result wrong = make_failing_result("bad");
  wrong.reason = kMarkup;
  write_text(
      "runs/a.json",
      render_json(make_report({with_meta(make_passing_result("mine", 10), {{"author", kMarkup}}),
                               as_baseline(make_passing_result("library", 30)), wrong})));
  const std::string command =
      "kbench leaderboard runs --by author --out runs/b.json --out b.md --out b.csv --out b.html";
  const CommandResult result = run_shell(command + " >/dev/null && " + command);
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(testing::ContainsRegex("🥇 1 +mine +10.0 µs.* 3.00x"),
                                HasSubstr("bad  wrong (precision)"), Not(HasSubstr("\033"))));
  EXPECT_THAT(read_file(get_path("b.md")), HasSubstr("| =cmd\\|\\</script\\>"));
  EXPECT_THAT(read_file(get_path("b.csv")), AllOf(HasSubstr("\nGPU A,add,1000,f32,mine,pass,1,10,"),
                                                  HasSubstr(",\"'=cmd"), Not(HasSubstr("\"=cmd"))));
  EXPECT_THAT(read_file(get_path("b.html")), Not(HasSubstr("<img")));
  EXPECT_EQ(
      parse_json(read_file(get_path("runs/b.json")))["boards"][0]["results"][0]["meta"]["author"],
      kMarkup);
}

TEST_F(LeaderboardCommandTest, ErrorNamesInvalidReportFile) {
  const std::string valid_text = render_json(make_report({make_passing_result("a", 1)}));
  write_text("runs/good.json", valid_text);
  for (const std::string& invalid_text :
       Strings{valid_text.substr(0, 200), "{}", R"({"schema": 2})"}) {
    write_text("runs/bad.json", invalid_text);
    const CommandResult result = run_shell("kbench leaderboard runs");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr("runs/bad.json: "));
  }
}

TEST_F(LeaderboardCommandTest, RejectsInvalidArguments) {
  write_text("a.json",
             render_json(make_report({with_meta(make_passing_result("a", 1), {{"model", "x"}})})));
  for (const auto& [flags, message] : Labels{{"--by modle", "Did you mean 'model'?"},
                                             {"--over cudnn", "no case has"},
                                             {"--fast-p x", "--fast-p"},
                                             {"--out a.json", "would overwrite"}}) {
    const CommandResult result = run_shell("kbench leaderboard a.json " + flags);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace kbench
