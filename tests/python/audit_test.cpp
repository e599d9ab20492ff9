#include "python/model_workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

using AuditTest = ModelWorkspace;

TEST_F(AuditTest, ListsFaultsThatEachCheckDetects) {
  write_problem("self.norm = nn.LayerNorm(width)", "return self.norm(x).abs().abs()");
  const CommandResult result =
      run_shell("kbench audit problem.py --faults 99 --format json" + get_common_flags());
  EXPECT_EQ(result.exit_code, 0) << result.err;
  const Json report = parse_json(result.out);
  std::map<std::string, Json> faults;
  for (const Json& fault : report["cases"][0]["faults"]) faults[fault["description"]] = fault;

  const Json& ignored_bias = faults.at("the parameter norm.bias is ignored");
  EXPECT_EQ(ignored_bias["detected"], true);
  EXPECT_EQ(ignored_bias["detected_by_suite"], false);
  const Json& redundant_abs = faults.at("abs (operation 3) is skipped");
  EXPECT_EQ(redundant_abs["changes_answer"], false);
  EXPECT_EQ(redundant_abs["detected"], false);
}

TEST_F(AuditTest, ReportsFaultsThatLooseToleranceMisses) {
  const std::string command =
      "kbench audit vector_add --n 1000 --shapes timed" + get_common_flags();
  const CommandResult default_result =
      run_shell(command + "--seed 1,2");  // Both cases use one worker.
  EXPECT_EQ(default_result.exit_code, 0) << default_result.err;
  EXPECT_THAT(default_result.out, HasSubstr("kbench missed 0"));
  const CommandResult loose_result = run_shell(command + "--tolerance 0.05");
  EXPECT_EQ(loose_result.exit_code, 1) << loose_result.err;
  EXPECT_THAT(loose_result.out, testing::ContainsRegex("is scaled slightly +missed"));
}

}  // namespace
}  // namespace kbench
