// Tests `kbench compare` on synthetic reports.
#include "result/report_json.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CompareCommandTest : public Workspace {
 protected:
  [[nodiscard]] CommandResult run_compare(const Report& old_report, const Report& new_report,
                                          const std::string& flags = "--format json") const {
    write_text("old.json", render_json(old_report));
    write_text("new.json", render_json(new_report));
    return run_shell("kbench compare old.json new.json " + flags);
  }

  // Returns "STATUS EXIT_CODE" for the variant in the results. Both reports also get an unchanged
  // variant, so that they always have a comparable result.
  [[nodiscard]] std::string get_outcome(std::vector<Result> old_results,
                                        std::vector<Result> new_results,
                                        const std::string& flags = "") const {
    old_results.push_back(make_passing_result("unchanged", 100));
    new_results.push_back(make_passing_result("unchanged", 100));
    const CommandResult result =
        run_compare(make_report(old_results), make_report(new_results), "--format json " + flags);
    const Json changes = parse_json(result.out)["changes"];
    const Json& change = changes[changes[0]["variant"] == "unchanged" ? 1 : 0];
    return change["status"].get<std::string>() + " " + std::to_string(result.exit_code);
  }

  static void expect_usage_error(const CommandResult& result,
                                 const testing::Matcher<std::string>& message) {
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, message);
  }

  const Report base_report_ = make_report({make_passing_result("a", 100)});
};

TEST_F(CompareCommandTest, FailsOnlyOnRegressions) {
  const Result old_result = make_passing_result("a", 100);
  EXPECT_EQ(get_outcome({old_result}, {make_passing_result("a", 100.5)}), "same 0");
  EXPECT_EQ(get_outcome({old_result}, {make_passing_result("a", 102.5)}), "inconclusive 0");
  EXPECT_EQ(get_outcome({old_result}, {make_passing_result("a", 105)}), "slower 1");
  EXPECT_EQ(get_outcome({old_result}, {make_passing_result("a", 105)}, "--threshold 10%"),
            "same 0");
  EXPECT_EQ(get_outcome({old_result}, {make_passing_result("a", 50)}), "faster 0");
  EXPECT_EQ(get_outcome({old_result}, {make_failing_result("a")}), "broken 1");
  EXPECT_EQ(get_outcome({old_result}, {old_result, make_failing_result("a")}), "broken 1");
  EXPECT_EQ(get_outcome({old_result}, {make_failing_result("a", Verdict::skipped)}), "skipped 1");
  EXPECT_EQ(get_outcome({old_result}, {}), "vanished 1");
  EXPECT_EQ(get_outcome({}, {old_result}), "new 0");
  EXPECT_EQ(get_outcome({make_failing_result("a")}, {old_result}), "fixed 0");
  EXPECT_EQ(get_outcome({make_failing_result("a")}, {make_failing_result("a")}), "not-passing 0");
}

TEST_F(CompareCommandTest, PrefersCuptiAndNeverMixesTimers) {
  const auto make_events_result = [](double events_us, bool with_cupti) {
    Result result = make_passing_result("a", events_us);
    result.timer = "events";
    result.samples_us = {{"events", result.samples_us["cupti"]}};
    if (with_cupti) result.samples_us.merge(make_passing_result("a", 100).samples_us);
    return result;
  };
  EXPECT_EQ(get_outcome({make_passing_result("a", 100)}, {make_events_result(120, true)}),
            "same 0");
  EXPECT_EQ(get_outcome({make_events_result(100, false)}, {make_events_result(120, true)}),
            "slower 1");
  EXPECT_EQ(get_outcome({make_passing_result("a", 100)}, {make_events_result(120, false)}),
            "inconclusive 0");
}

TEST_F(CompareCommandTest, ReportWithoutSamplesIsComparedByConfidenceInterval) {
  Result old_result = make_passing_result("a", 100), new_result = make_passing_result("a", 104);
  old_result.samples_us = new_result.samples_us = {};
  EXPECT_EQ(get_outcome({old_result}, {new_result}), "slower 1");
  new_result.time_ci_us = {90, 118};
  EXPECT_EQ(get_outcome({old_result}, {new_result}), "inconclusive 0");
}

TEST_F(CompareCommandTest, CpuBaselineTimeIsNotGatedInGpuComparison) {
  const auto make_cpu_result = [](double time_us) {
    Result result = make_passing_result("cpu", time_us);
    result.timer = "host";
    result.samples_us = {{"host", result.samples_us["cupti"]}};
    return result;
  };
  EXPECT_EQ(get_outcome({as_baseline(make_cpu_result(100))}, {as_baseline(make_cpu_result(150))}),
            "slower 0");
  EXPECT_EQ(get_outcome({make_cpu_result(100)}, {make_cpu_result(150)}), "slower 1");
}

TEST_F(CompareCommandTest, RejectsDifferentDeviceCacheModeOrProblemHash) {
  expect_usage_error(run_compare(base_report_, make_report(base_report_.results, "GPU B")),
                     AllOf(HasSubstr("GPU A in old.json"), HasSubstr("GPU B in new.json")));
  Report hot = base_report_, redefined = base_report_;
  hot.results[0].settings.cache = "hot";
  expect_usage_error(run_compare(base_report_, hot),
                     HasSubstr("cache mode is cold in old.json, and hot"));
  redefined.results[0].problem_hash = "another";
  expect_usage_error(run_compare(base_report_, redefined), HasSubstr("definition of add"));
}

TEST_F(CompareCommandTest, RejectsReportsWithoutComparableResults) {
  for (const Report& other : {make_report({}), make_report({make_passing_result("b", 1)})}) {
    expect_usage_error(run_compare(base_report_, other), HasSubstr("no comparable results"));
    expect_usage_error(run_compare(other, base_report_), HasSubstr("no comparable results"));
  }
}

TEST_F(CompareCommandTest, RejectsInvalidArguments) {
  expect_usage_error(run_compare(base_report_, base_report_, "--threshold 0.05"),
                     HasSubstr("use 5% or 0.05%"));
  expect_usage_error(run_compare(base_report_, base_report_, "--threshold 0"),
                     HasSubstr("--threshold"));
  expect_usage_error(run_compare(base_report_, base_report_, "--out old.json"),
                     HasSubstr("would overwrite"));
  expect_usage_error(run_shell("kbench compare old.json missing.json"), HasSubstr("missing.json"));
}

TEST_F(CompareCommandTest, NotesAChangedDriverVersion) {
  Report old_report = base_report_, new_report = base_report_;
  old_report.environment["driver"] = "570";
  new_report.environment["driver"] = "580";
  const CommandResult result = run_compare(old_report, new_report, "");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("driver changed from 570 to 580"));
}

TEST_F(CompareCommandTest, ReportsInADirectoryCountAsRepeatedRuns) {
  for (const int i : {0, 1, 2})
    write_text("old/" + std::to_string(i) + ".json", render_json(base_report_));
  write_text("new.json", render_json(base_report_));
  EXPECT_EQ(
      parse_json(
          run_shell("kbench compare old new.json --format json").out)["changes"][0]["old_runs"],
      3);
}

TEST_F(CompareCommandTest, EveryFormatReportsTheFailureAndEscapesVariantNames) {
  const CommandResult result =
      run_compare(make_report({make_passing_result(kMarkup, 100)}),
                  make_report({make_passing_result(kMarkup, 110)}),
                  "--out a.md --out a.xml --out a.csv --out a.gbench.json");
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("+10.0%"), HasSubstr("Gate failed"), Not(HasSubstr("\033"))));
  EXPECT_THAT(read_file(get_path("a.md")),
              AllOf(HasSubstr("Gate failed: 1 slower"), HasSubstr("cmd\\|\\</script\\>")));
  EXPECT_THAT(read_file(get_path("a.xml")),
              AllOf(HasSubstr("<failure message=\"slower, +10.0%"), Not(HasSubstr("<img"))));
  EXPECT_THAT(read_file(get_path("a.csv")),
              AllOf(HasSubstr(",\"'=cmd"), HasSubstr(",slower,true,")));
  EXPECT_NEAR(parse_json(read_file(get_path("a.gbench.json")))["benchmarks"][0]["real_time"], 110,
              1e-9);
}

TEST_F(CompareCommandTest, LargeMarkdownSummaryFitsGitHubLimitAndListsFailureFirst) {
  Report old_report = make_report({}), new_report = old_report;
  for (int i = 0; i < 2000; ++i) {
    old_report.results.push_back(make_passing_result("v" + std::to_string(i), 100));
    new_report.results.push_back(
        make_passing_result("v" + std::to_string(i), i == 1999 ? 200 : 102.5));
  }
  const std::string summary = run_compare(old_report, new_report, "--format md").out;
  EXPECT_LT(summary.size(), 65'536);
  EXPECT_THAT(summary.substr(0, 400), HasSubstr("v1999"));
}

}  // namespace
}  // namespace kbench
