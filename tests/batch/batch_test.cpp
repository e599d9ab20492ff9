#include <set>

#include "batch/batch_workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using BatchTest = BatchWorkspace;

TEST_F(BatchTest, EvaluatesEachFileOnTwoDevicesAndWritesJournalForLeaderboardAndCompare) {
  add_softmax_entry("correct", make_correct_softmax_source());
  add_softmax_entry("nested/correct", make_correct_softmax_source());
  add_softmax_entry("cpu", make_correct_softmax_source("(void)0;"));
  add_softmax_entry("wrong", kWrongSoftmaxSource);
  add_softmax_entry("it's wrong too", kWrongSoftmaxSource);
  add_softmax_entry("crashes", "void solve(const float*, float*, int) { __builtin_trap(); }");
  add_softmax_entry("hangs",
                    "void solve(const float*, float*, int) { for (volatile int i = 0;;) i = 1; }");
  add_softmax_entry("broken", "not C++");
  add_softmax_entry(".hidden/ignored", "not C++");
  write_text("in/softmax/gpu.cu", "");
  const CommandResult result = run_batch("in --timeout 1 --group 2 --device cpu,cpu");
  EXPECT_EQ(result.exit_code, 1) << result.err;
  const VerdictsByVariant expected{
      {"correct", "pass"},  {"correct-2", "pass"},       {"cpu-2", "pass"},
      {"wrong", "wrong"},   {"it's wrong too", "wrong"}, {"crashes", "crash"},
      {"hangs", "timeout"}, {"broken", "build-error"},   {"gpu", "skipped"}};
  EXPECT_EQ(parse_verdicts(result.out), expected);
  EXPECT_EQ(parse_verdicts(read_journal_text()), expected);
  EXPECT_THAT(result.err, HasSubstr("9 entries; 7 evaluated"));
  EXPECT_THAT(result.err, testing::ContainsRegex("kbench leaderboard [^ ]*jsonl"));

  std::set<std::string> groups_with_baseline;
  for (const Json& record : parse_json_lines(read_journal_text())) {
    if (record["variant"] == "cpu") groups_with_baseline.insert(record["group"]);
  }
  for (const Json& record : parse_json_lines(result.out)) {
    const std::string file = record["sources"][0]["path"];
    EXPECT_EQ(record["texts"][record["sources"][0]["hash"].get<std::string>()],
              read_file(get_path(file)));
    EXPECT_TRUE(record["environment"].contains("device"));
    if (record["verdict"] == "wrong") {
      EXPECT_THAT(record["repeat"], testing::EndsWith(shell_quote(file)));
    }
    if (record["verdict"] != "pass") continue;
    EXPECT_TRUE(record["speedup"].contains("cpu"));
    EXPECT_TRUE(groups_with_baseline.contains(record["group"]));
  }
  EXPECT_THAT(run_shell("kbench leaderboard j.jsonl").out, HasSubstr("hangs"));
  const CommandResult comparison = run_shell("kbench compare j.jsonl j.jsonl");
  EXPECT_EQ(comparison.exit_code, 0) << comparison.err;
  EXPECT_THAT(comparison.out, HasSubstr("correct-2"));
}

TEST_F(BatchTest, ResumesAfterSigkillWithoutLostOrDuplicateRecords) {
  add_softmax_entry("a", kWrongSoftmaxSource);
  add_softmax_entry(
      "b", make_correct_softmax_source("static int first_call = sleep(2);", "#include <unistd.h>"));
  add_softmax_entry("c", make_correct_softmax_source());
  // The first record is streamed while the batch is still running.
  const CommandResult killed =
      run_shell("mkfifo stream; " + make_batch_command("in --group 1 --variant none") +
                " >stream & exec 5<stream; head -n 1 <&5; " + make_batch_command() +
                "; echo second: $? >&2; kill -9 $!; wait");
  EXPECT_EQ(parse_verdicts(killed.out), (VerdictsByVariant{{"a", "wrong"}}));
  EXPECT_THAT(killed.err, HasSubstr("another batch is writing j.jsonl"));
  EXPECT_THAT(killed.err, HasSubstr("second: 2"));
  const std::string partial_journal = read_journal_text();
  EXPECT_EQ(run_batch("in --dry-run").out, "2 of 3 entries are left\n");

  // Simulates a power failure: a truncated record followed by zero bytes.
  write_text("j.jsonl",
             partial_journal + partial_journal.substr(0, 99) + std::string(50, '\0') + "}\n");
  EXPECT_EQ(run_shell("kbench leaderboard j.jsonl").exit_code, 0);
  const CommandResult resumed = run_batch();
  const VerdictsByVariant expected{{"a", "wrong"}, {"b", "pass"}, {"c", "pass"}};
  EXPECT_EQ(parse_verdicts(resumed.out), expected) << resumed.err;
  EXPECT_EQ(parse_verdicts(read_journal_text()), expected);
  EXPECT_THAT(read_journal_text(), StartsWith(partial_journal));
  const std::string complete_journal = read_journal_text();
  write_text("j.jsonl", complete_journal.substr(0, complete_journal.size() - 1));
  EXPECT_EQ(run_batch().exit_code, 1);
  EXPECT_EQ(read_journal_text(), complete_journal);
  EXPECT_EQ(run_batch("in --dry-run").exit_code, 0);
  EXPECT_EQ(run_batch("in --dry-run --strict").out, "3 of 3 entries are left\n");
}

TEST_F(BatchTest, ResumesAfterJournalWriteFailure) {
  add_softmax_entry("k", kWrongSoftmaxSource);
  ASSERT_EQ(run_batch().exit_code, 1);
  for (int i = 0; i < 150; ++i) add_softmax_entry(fmt::format("copy{}", i), kWrongSoftmaxSource);
  const CommandResult limited_result =
      run_shell("trap '' XFSZ; ulimit -f 64; " + make_batch_command());
  EXPECT_EQ(limited_result.exit_code, 3);
  EXPECT_THAT(limited_result.err, HasSubstr("cannot write j.jsonl"));
  EXPECT_THAT(run_batch().err, HasSubstr("151 entries; 0 evaluated"));
  EXPECT_EQ(parse_verdicts(read_journal_text()).size(), 151);
}

TEST_F(BatchTest, ReevaluatesEntryAfterHeaderChange) {
  add_softmax_entry("k", make_correct_softmax_source("if (BROKEN) return;", "#include \"k.h\""));
  write_text("in/softmax/k.h", "#define BROKEN 1");
  EXPECT_EQ(run_batch().exit_code, 1);
  write_text("in/softmax/k.h", "#define BROKEN 0");
  EXPECT_EQ(parse_verdicts(run_batch().out), (VerdictsByVariant{{"k", "pass"}}));
  EXPECT_THAT(run_shell("kbench leaderboard j.jsonl --format csv").out, Not(HasSubstr("wrong")));
  write_text("in/softmax/k.h", "#define BROKEN 1");
  const CommandResult reverted = run_batch();
  EXPECT_EQ(parse_verdicts(reverted.out), (VerdictsByVariant{{"k", "wrong"}}));
  EXPECT_THAT(reverted.err, HasSubstr("0 evaluated"));
}

TEST_F(BatchTest, DiscardsResultOfFileModifiedDuringEvaluation) {
  add_softmax_entry("k", make_correct_softmax_source(
                             "static int first_call = (puts(\"up\"), fflush(stdout), sleep(2));",
                             "#include <cstdio>\n#include <unistd.h>"));
  const CommandResult result =
      run_shell(make_batch_command() + " 2>log & until grep -qx up log; do sleep 0.05; done\n" +
                "echo 'not C++' >in/softmax/k.cpp; wait $!");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(read_file(get_path("log")), HasSubstr("k.cpp changed during its evaluation"));
  EXPECT_EQ(parse_verdicts(run_batch().out), (VerdictsByVariant{{"k", "build-error"}}));
}

// SIGSTOP and SIGSEGV to the device's judge process simulate a driver hang and a driver crash.
TEST_F(BatchTest, RecordsNoVerdictWhenDeviceHangsOrCrashes) {
  add_softmax_entry("k", make_correct_softmax_source(
                             "static int first_call = (puts(\"up\"), fflush(stdout), sleep(1));",
                             "#include <cstdio>\n#include <unistd.h>"));
  const auto run_and_signal = [this](const std::string& signal) {
    return run_shell(
        fmt::format("rm -f log; {} 2>log & until grep -qsx up log; do sleep 0.05; done; kill -{} "
                    "$(cat /proc/$!/task/$!/children); wait $!",
                    make_batch_command("in --device-timeout 2"), signal));
  };
  const CommandResult hung = run_and_signal("STOP");
  EXPECT_EQ(hung.exit_code, 3);
  EXPECT_THAT(read_file(get_path("log")), HasSubstr("unresponsive for 2 s"));
  const CommandResult failed = run_and_signal("SEGV");
  EXPECT_EQ(failed.exit_code, 3);
  EXPECT_EQ(hung.out + failed.out, "");
  EXPECT_EQ(parse_verdicts(run_batch().out), (VerdictsByVariant{{"k", "pass"}}));
}

TEST_F(BatchTest, SlowVariantsDoNotReduceSampleCountOfFastVariant) {
  add_softmax_entry("fast", make_correct_softmax_source());
  for (int i = 0; i < 6; ++i) {
    // The variant sleeps only after the verification call_count, so that only timing is slow.
    add_softmax_entry(
        fmt::format("slow{}", i),
        make_correct_softmax_source(
            fmt::format("static int call_count; if (++call_count > 9) usleep({});", 250'000 + i),
            "#include <unistd.h>"));
  }
  const std::vector<Json> records = parse_json_lines(run_batch("in --variant none").out);
  ASSERT_EQ(records.at(0)["variant"], "fast");
  EXPECT_GE(records[0]["rounds_us"]["host"].size(), 10);
}

TEST_F(BatchTest, RejectsGpuThatIsNotVisible) {
  write_text("in/softmax/k.cu", "");
  const CommandResult result =
      run_shell("CUDA_VISIBLE_DEVICES= " + make_batch_command("in --device cuda"));
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.err, HasSubstr("no such GPU"));
}

using GpuBatchTest = GpuWorkspace;

TEST_F(GpuBatchTest, ReevaluatesEntrySkippedWithoutGpu) {
  write_text("in/softmax/k.cu", read_file(get_checkout_directory() / "kernels/softmax/naive.cu"));
  const std::string command = "kbench batch in --format jsonl --variant none --param n=1000";
  EXPECT_EQ(parse_verdicts(run_shell("CUDA_VISIBLE_DEVICES= " + command).out),
            (VerdictsByVariant{{"k", "skipped"}}));
  EXPECT_EQ(parse_verdicts(run_shell(command).out), (VerdictsByVariant{{"k", "pass"}}));
}

}  // namespace
}  // namespace kbench
