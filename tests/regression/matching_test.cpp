#include "regression/comparison.hpp"
#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::ElementsAre;

Result with_path(Result result, const std::string& path, const std::string& entry = "") {
  result.sources[0].path = path;
  result.entry = entry;
  return result;
}

// Returns the statuses of the new results, then of the old ones that have no match.
Strings list_statuses(std::vector<Result> old_results, std::vector<Result> new_results) {
  old_results.push_back(as_baseline(make_passing_result("library", 5)));
  const std::vector old_reports{make_report(old_results)};
  new_results.push_back(old_results.back());
  const std::vector new_reports{make_report(new_results)};
  Strings statuses;
  for (const Change& change :
       compare_reports(old_reports, new_reports, kDefaultThreshold).changes) {
    if (!change.get_latest_result().baseline) statuses.emplace_back(get_status_name(change.status));
  }
  return statuses;
}

TEST(MatchingTest, MatchesFileByPathNotByGeneratedName) {
  EXPECT_THAT(list_statuses({with_path(make_passing_result("k", 100), "beta/k.cu")},
                            {with_path(make_passing_result("k", 100), "alpha/k.cu"),
                             with_path(make_failing_result("k-2"), "./beta/k.cu")}),
              ElementsAre("new", "broken"));
  EXPECT_THAT(list_statuses({with_path(make_passing_result("k", 100), "beta/k.cu")},
                            {with_path(make_passing_result("k", 100), "alpha/k.cu")}),
              ElementsAre("new", "vanished"));
}

TEST(MatchingTest, DistinguishesVariantsByMacroValue) {
  EXPECT_THAT(list_statuses({with_path(make_passing_result("k[A=1]", 100), "k.cu"),
                             with_path(make_passing_result("k[A=2]", 200), "k.cu")},
                            {with_path(make_passing_result("k[A=2]-2", 200), "k.cu"),
                             with_path(make_passing_result("k[A=1]", 200), "k.cu")}),
              ElementsAre("same", "slower"));
}

TEST(MatchingTest, MatchesAnotherSpellingOfPathOnlyIfUnambiguous) {
  const Result old_result = with_path(make_passing_result("k", 100), "../src/k.cu");
  const Result moved = with_path(make_passing_result("k", 200), "/checkout/src/k.cu");
  EXPECT_THAT(list_statuses({old_result}, {moved}), ElementsAre("slower"));
  EXPECT_THAT(list_statuses({old_result},
                            {moved, with_path(make_passing_result("k-2", 100), "other/src/k.cu")}),
              ElementsAre("new", "new", "vanished"));
}

TEST(MatchingTest, MatchesSameEntryOfTwoBatchDirectories) {
  EXPECT_THAT(list_statuses({with_path(make_passing_result("k", 100), "monday/add/k.cu", "entry")},
                            {with_path(make_failing_result("k"), "tuesday/add/k.cu", "entry")}),
              ElementsAre("broken"));
}

}  // namespace
}  // namespace kbench
