#include "export/render.hpp"
#include "leaderboard/leaderboard.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(ColumnsTest, TableAndScoresUseFastestLibraryBaseline) {
  Result result = make_passing_result("mine", 10);
  result.speedup = {{"a-slow", 200}, {"b-fast", 1.5}, {"cpu", 1.2}};
  const Report report = make_report({result});
  EXPECT_THAT(render_report(report, "table", false),
              AllOf(HasSubstr("vs b-fast"), HasSubstr("vs cpu"), Not(HasSubstr("a-slow"))));
  EXPECT_THAT(render_report(report, "csv", false), HasSubstr("speedup_a-slow"));
  EXPECT_EQ(Leaderboard({report}).summaries[0].scores[0].geomean_speedup, 1.5);
}

TEST(ColumnsTest, ShowsHostTimeOnlyWhenMuchLongerThanDeviceTime) {
  Result result = make_passing_result("mine", 5);
  result.host_us = 30;
  EXPECT_THAT(render_report(make_report({result}), "table", false), Not(HasSubstr("host")));
  result.host_us = 2000;
  EXPECT_THAT(render_report(make_report({result}), "table", false),
              AllOf(HasSubstr("host"), HasSubstr("2.00 ms")));
}

}  // namespace
}  // namespace kbench
