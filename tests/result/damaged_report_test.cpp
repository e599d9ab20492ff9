#include <algorithm>

#include "export/render.hpp"
#include "leaderboard/leaderboard.hpp"
#include "regression/render.hpp"
#include "result/report_json.hpp"
#include "support/mutations.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

// Every command must handle every report that parse_report() accepts.
class DamagedReportTest : public testing::Test {
 protected:
  static constexpr int kMutationCount = 1500;

  void expect_rejected_or_usable(const std::string& text) {
    SCOPED_TRACE(text);
    ASSERT_NO_THROW(rejected_count_ +=
                    throws_usage_error([&] { expect_usable(parse_report(text)); }) ? 1 : 0);
  }

  void TearDown() override {
    EXPECT_GT(rejected_count_, kMutationCount / 10);
    EXPECT_LT(rejected_count_, kMutationCount);
  }

  const std::string valid_text_ =
      read_file(get_checkout_directory() / "tests/result/schema_1.json");

 private:
  void expect_usable(const Report& report) const {
    for (const char* format : {"table", "csv", "junit"}) render_report(report, format, false);
    EXPECT_TRUE(is_json(render_report(report, "gbench", false)));
    const std::string serialized = render_json(report);
    EXPECT_EQ(render_json(parse_report(serialized)), serialized);

    std::vector<Report> reports{parse_report(valid_text_), report};
    const Leaderboard leaderboard(reports);
    EXPECT_TRUE(is_json(render_json(leaderboard)));
    render_text(leaderboard, false, false);
    // The file's results differ in their cache mode, so they cannot be compared together.
    for (Report& input : reports)
      input.results.resize(std::min<std::size_t>(input.results.size(), 1));
    const Comparison comparison =
        compare_reports({reports.data(), 1}, {&reports[1], 1}, kDefaultThreshold);
    EXPECT_TRUE(is_json(render_comparison(comparison, "json", false)));
  }

  int rejected_count_ = 0;
};

TEST_F(DamagedReportTest, ReportWithMutatedBytesIsRejectedOrUsable) {
  std::mt19937 rng(1);
  for (int i = 0; i < kMutationCount && !HasFailure(); ++i)
    expect_rejected_or_usable(mutate_bytes(valid_text_, rng));
}

TEST_F(DamagedReportTest, ReportWithMutatedValueIsRejectedOrUsable) {
  std::mt19937 rng(2);
  const Json valid_document = parse_json(valid_text_);
  for (int i = 0; i < kMutationCount && !HasFailure(); ++i)
    expect_rejected_or_usable(dump_json(mutate_json_value(valid_document, rng)));
}

}  // namespace
}  // namespace kbench
