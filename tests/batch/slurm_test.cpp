#include "batch/batch_workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;
using SlurmTest = BatchWorkspace;

constexpr int kSlurmUnavailableExitCode = 77;

TEST_F(SlurmTest, ShardsSurviveCancelAndRequeueAndMatchUnshardedBatch) {
  const std::string root = shell_quote(get_checkout_directory().string());
  const std::string with_slurm = root + "/scripts/with-slurm.sh ";
  if (const CommandResult probe = run_shell(with_slurm + "true");
      probe.exit_code == kSlurmUnavailableExitCode) {
    GTEST_SKIP() << probe.err;
  }
  for (int i = 0; i < 6; ++i)
    add_softmax_entry(fmt::format("k{}", i),
                      i % 2 == 0 ? make_correct_softmax_source() : kWrongSoftmaxSource);
  add_softmax_entry("broken", "not C++");
  add_softmax_entry("slow", make_correct_softmax_source(
                                "static int first_call = (puts(\"up\"), fflush(stdout), sleep(3));",
                                "#include <cstdio>\n#include <unistd.h>"));
  const VerdictsByVariant unsharded = parse_verdicts(run_batch("in --variant none").out);
  ASSERT_EQ(unsharded.size(), 8);
  int slow_shard = 1;
  while (
      !parse_verdicts(run_batch(fmt::format("in --shard {}/3", slow_shard)).out).contains("slow")) {
    ASSERT_LE(++slow_shard, 3);
  }

  const CommandResult result = run_shell(fmt::format(
      "{}timeout 400 {}/tests/batch/slurm_scenario.sh {} in {} --variant none --group 1 "
      "--meta 'by=$(a) \"b\"'",
      with_slurm, root, slow_shard, kSmallCaseFlags));
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(read_file(get_path("first.log")),
              HasSubstr(fmt::format("shard {}/3 is missing", slow_shard)));
  EXPECT_THAT(read_file(get_path("first.log")), HasSubstr("1 of 3 shards missing"));
  EXPECT_THAT(read_file(get_path(fmt::format("o u%t/shard-{}.log", slow_shard))),
              HasSubstr("REQUEUE"));
  const std::string records = run_shell("cat o*/*.jsonl").out;
  EXPECT_EQ(parse_verdicts(records), unsharded);
  EXPECT_EQ(parse_json_lines(records).at(0)["meta"]["by"], "$(a) \"b\"");
  EXPECT_THAT(read_file(get_path("o u%t/leaderboard.log")),
              AllOf(HasSubstr("slow"), Not(HasSubstr("is missing"))));
  EXPECT_THAT(read_file(get_path("o u%t/leaderboard.html")), HasSubstr("broken"));
}

}  // namespace
}  // namespace kbench
