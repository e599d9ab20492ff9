// Tests the HTML page in headless Chromium.
#include <boost/algorithm/hex.hpp>

#include "result/report_json.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

Report make_large_report() {
  Result best =
      with_meta(make_passing_result(kMarkup, 1), {{"model", kMarkup}, {"__proto__", "x"}});
  best.speedup = {{"torch-eager", 1.7}, {"torch-compile", 1.2}};
  best.kernels = {{"add<float>", {132, 1, 1}, {256, 1, 1}, 32, 0, 0, 1}};
  best.reference = Source{"reference.cpp", "reference"};
  best.profile = "results/best.ncu-rep";
  Report report = make_report({best, make_failing_result("bad")});
  report.environment["git_commit"] = "222";
  report.sources = {{best.sources[0].hash, std::string("// ") + kMarkup}, {"reference", "// fp64"}};
  for (int i = 10; i < 50; ++i)
    report.results.push_back(make_passing_result("v" + std::to_string(i), i));
  Result& larger = report.results.emplace_back(make_passing_result("v10", 90));
  larger.params[0].second = Index{9000};
  larger.bytes = 72000;
  Result& gemm = report.results.emplace_back(make_passing_result("v10", 90, "gemm"));
  gemm.flops = 1e9;
  gemm.limit_us = 50;
  return report;
}

class LeaderboardPageTest : public Workspace {
 protected:
  void SetUp() override {
    if (run_shell("command -v chromium").exit_code != 0)
      GTEST_SKIP() << "chromium is not installed";
  }

  // Runs visitor.js on page.html in Chromium's narrowest window, and returns its observations.
  [[nodiscard]] Json run_browser_script() const {
    const std::string script = read_file(get_checkout_directory() / "tests/leaderboard/visitor.js");
    write_text("visited.html",
               read_file(get_path("page.html")) + "<script>{" + script + "}</script>");
    const CommandResult result = run_shell(
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--user-data-dir=profile --window-size=500,900 --virtual-time-budget=9000 --dump-dom "
        "visited.html");
    const std::size_t start = result.out.find(">seen:");
    if (start == std::string::npos)
      throw std::runtime_error("visitor.js did not finish: " + result.err);
    return parse_json(boost::algorithm::unhex(split(result.out.substr(start), ":").at(1)));
  }
};

TEST_F(LeaderboardPageTest, SortsFiltersDrawsChartsAndShowsKernelDetailsWithDownloads) {
  Report earlier = make_report({make_passing_result("v10", 15)});
  earlier.environment["git_commit"] = "111";
  earlier.results[0].timestamp = "2026-01-01T00:00:00Z";
  write_text("runs/a.json", render_json(make_large_report()));
  write_text("runs/b.json", render_json(earlier));
  write_text("runs/c.json",
             render_json(make_report({make_passing_result("elsewhere", 1)}, "GPU B")));
  write_text("runs/best.ncu-rep", "profile\1");
  ASSERT_EQ(run_shell("kbench leaderboard runs --out page.html").exit_code, 0);

  const Json observed = run_browser_script();
  ASSERT_EQ(observed["errors"], Json::array());
  EXPECT_EQ(observed["charts"],
            Json({"Roofline", "add: throughput against size", "Time against commit"}));
  for (const char* defect : {"badCoordinates", "scrollsSideways", "injected"})
    EXPECT_EQ(observed[defect], false) << defect;
  EXPECT_EQ(observed["firstNames"].size(), 26);
  EXPECT_EQ(observed["firstNames"][0], kMarkup);
  EXPECT_EQ(observed["firstNames"].back(), "bad");
  EXPECT_EQ(observed["slowest"], "v49");
  EXPECT_EQ(observed["rowsAfterMore"], 42);
  EXPECT_EQ(observed["filtered"], Json({"v17"}));
  EXPECT_EQ(observed["otherDevice"], Json({"elsewhere"}));
  EXPECT_EQ(observed["themeChanges"], true);

  for (const char* expected_text : {"CorrectYes", "Speedup Native1.70×", "Compile runtime1.20 µs",
                                    "add<float>", "132 × 1 × 1"}) {
    EXPECT_THAT(observed["kernel"].get<std::string>(), HasSubstr(expected_text));
  }
  const Strings downloads = observed["downloads"];
  ASSERT_EQ(downloads.size(), 4);
  EXPECT_EQ(parse_report(downloads[0]).results.at(0).variant, kMarkup);
  EXPECT_EQ(downloads[1], "// fp64");
  EXPECT_EQ(downloads[2], std::string("// ") + kMarkup);
  EXPECT_EQ(downloads[3], "profile\1");
}

}  // namespace
}  // namespace kbench
