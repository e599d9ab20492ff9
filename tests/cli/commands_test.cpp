#include <fmt/core.h>

#include "importers/catalog.hpp"
#include "problem/problem.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using CliTest = Workspace;

TEST_F(CliTest, RejectsInvalidArgumentsWithoutSideEffects) {
  write_text("notes.txt", "");
  write_text("bad.json", "{");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"softmax --n 0", "--n: '0' is too small"},
      {"softmax --n -5", "--n: '-5' is too small"},
      {"softmax --n 1.5", "is not an integer"},
      {"softmax --n abc", "'abc' is not a number"},
      {"softmax --n 1,000,000", "1_000_000"},
      {"softmax --n 1e30", "out of range"},
      {"softmax --n", "--n"},
      {"softmx", "Did you mean 'softmax'?"},
      {"lst", "Did you mean 'list'?"},
      {"softmax --strcit", "Did you mean '--strict'?"},
      {"softmax --dtype f8", "supports the dtypes f32, f16, bf16"},
      {"softmax --variant tunde", "Did you mean 'tuned'?"},
      {"softmax --cache warm", "Choose from: cold, hot"},
      {"softmax --device gpu", "not cpu, cuda or cuda:N"},
      {"softmax --seed -1", "negative"},
      {"softmax --timeout 0", "not positive"},
      {"softmax --tolerance 5", "relative error"},
      {"softmax --meta author", "KEY=VALUE"},
      {"softmax missing.cu", "missing.cu: No such file"},
      {"softmax notes.txt", "not a source file"},
      {"softmax --out no/such/directory.json",
       "cannot write no/such/directory.json: the parent directory does not exist"},
      {"batch in --n 5", "--param NAME=VALUE"},
      {"run ./", "./ contains no problem.json"},
      {"softmax --out report.xyz", "extension"},
      {"softclip --beta 0", "too small"},
      {"run missing.json", "cannot read missing.json"},
      {"run bad.json", "bad.json: not valid JSON"},
      {"run", "name a problem"},
      {"run ''", "name a problem"},
  };
  for (const auto& [arguments, expected_message] : cases) {
    const CommandResult result = run_shell("kbench " + arguments);
    EXPECT_EQ(result.exit_code, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(expected_message)) << arguments;
    EXPECT_EQ(result.out, "") << arguments;
  }
  EXPECT_EQ(run_shell("ls").out, "bad.json\nnotes.txt\n");
}

TEST_F(CliTest, PrefixesParameterWhoseNameCollidesWithFlag) {
  const Strings flag_names = split(
      run_shell("(kbench run --help; kbench audit --help) | grep -oP '^  --\\K[a-z]+(?= )'").out,
      "\n");
  ASSERT_THAT(flag_names, testing::Contains("faults"));
  for (const std::string& name : flag_names) {
    if (!name.empty()) {
      EXPECT_EQ(get_flag_name({.name = name}), "--param-" + name);
    }
  }
}

TEST_F(CliTest, ReportsRequiredAndFreeMemoryForOversizedCase) {
  for (const char* arguments : {"softmax --n 1e12", "softmax_rows --rows 1e12 --cols 1e12"}) {
    const CommandResult result = run_shell(fmt::format("kbench {} --device cpu", arguments));
    EXPECT_EQ(result.exit_code, 3);
    EXPECT_THAT(result.err, AllOf(HasSubstr("needs 22000"), HasSubstr("are free")));
  }
}

TEST_F(CliTest, WarnsWithoutGpuAndFailsIfNoVariantCanRun) {
  const CommandResult result =
      run_shell("CUDA_VISIBLE_DEVICES= kbench softmax --n 100 --format json");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err, StartsWith("kbench: no GPU"));
  EXPECT_EQ(result.get_variant_result("tuned")["verdict"], "skipped");
  EXPECT_EQ(result.get_variant_result("cpu")["verdict"], "pass");
  EXPECT_EQ(run_shell("CUDA_VISIBLE_DEVICES= kbench softmax --n 100 --device cuda").exit_code, 3);
  EXPECT_EQ(run_shell("CUDA_VISIBLE_DEVICES= kbench softmax --n 100 --variant tuned").exit_code, 3);
}

TEST_F(CliTest, SavesReportInResultsDirectoryAndPrintsUncoloredTable) {
  const CommandResult result =
      run_shell("kbench softmax --n 100 --device cpu --seed 7 --meta by=me");
  EXPECT_THAT(result.out, AllOf(HasSubstr("vs cpu"), Not(HasSubstr("\033"))));
  const CommandResult saved_report{0, read_file(get_path(split(result.err, " ").back())), ""};
  const Json cpu_result = saved_report.get_variant_result("cpu");
  EXPECT_EQ(cpu_result["params"], Json({{"n", 100}, {"dtype", "f32"}}));
  EXPECT_EQ(cpu_result["seed"], 7);
  EXPECT_EQ(cpu_result["meta"]["by"], "me");
  EXPECT_LE(cpu_result["time_ci_us"][0], cpu_result["time_us"]);
  EXPECT_GE(cpu_result["time_ci_us"][1], cpu_result["time_us"]);
  EXPECT_GE(cpu_result["rounds_us"]["host"].size(), 3);
  EXPECT_THAT(
      parse_json(saved_report.out)["sources"][cpu_result["sources"][0]["hash"].get<std::string>()],
      HasSubstr("void solve"));
}

TEST_F(CliTest, NamesReportAfterProblemDirectory) {
  const std::string run_suffix = " --device cpu --n 9 --shapes timed >&2";
  const CommandResult result =
      run_shell("kbench new --problem twice >&2 && kbench run twice/" + run_suffix +
                " && cd twice && kbench run ./" + run_suffix + " && ls -A results ../results");
  EXPECT_THAT(result.out, testing::MatchesRegex("(.*results:\ntwice-[-0-9]+.json\n){2}"))
      << result.err;
}

TEST_F(CliTest, SelectsOutputFormatByFileExtension) {
  ASSERT_EQ(run_shell("kbench run --device cpu --out a.csv softmax --n 10,20 --out a.md").exit_code,
            0);
  EXPECT_THAT(read_file(get_path("a.csv")), HasSubstr("softmax,20,f32,cpu,pass,1,"));
  EXPECT_THAT(read_file(get_path("a.md")), StartsWith("### softmax n=10"));
  EXPECT_EQ(run_shell("ls -A").out, "a.csv\na.md\n");
}

TEST_F(CliTest, ListHelpVersionAndDoctorPrintExpectedText) {
  const std::string list_output = run_shell("kbench list").out;
  for (const std::string& name : list_problem_names())
    EXPECT_THAT(list_output, HasSubstr("\n" + name + " "));
  EXPECT_THAT(run_shell("kbench list gemm").out, HasSubstr("KBENCH_T* c, long m, long n, long k)"));
  EXPECT_THAT(run_shell("kbench gemm_max_subtract_gelu --help").out,
              AllOf(HasSubstr("--in-features"), HasSubstr("Examples")));
  EXPECT_THAT(run_shell("kbench help batch").out, HasSubstr("--shard"));
  EXPECT_THAT(run_shell("kbench --version").out, testing::MatchesRegex("kbench [0-9.]+\n"));
  EXPECT_THAT(run_shell("kbench doctor --device cpu").out,
              AllOf(HasSubstr("containment"), HasSubstr("GB/s")));
}

TEST_F(CliTest, NewWritesPassingStartersAndNeverOverwrites) {
  EXPECT_EQ(run_shell("kbench new softmax mine.cpp && kbench softmax --device cpu --n 99 mine.cpp")
                .exit_code,
            0);
  EXPECT_EQ(
      run_shell("kbench new --problem twice && kbench run twice/twice.json --device cpu --n 99")
          .exit_code,
      0);
  write_text("mine.cpp", "my work");
  EXPECT_EQ(run_shell("kbench new softmax mine.cpp").exit_code, 2);
  EXPECT_EQ(run_shell("kbench new --problem twice").exit_code, 2);
  EXPECT_EQ(read_file(get_path("mine.cpp")), "my work");
}

TEST_F(CliTest, RunsFromRelocatedDebianPackage) {
  write_text("mine.cpp", make_correct_softmax_source());
  const CommandResult result = run_shell(R"(build=$(dirname $(command -v kbench))/..
      cpack -G DEB --config $build/CPackConfig.cmake -B . >&2 && dpkg -x kbench*.deb 'a b' && rm -r _CPack* &&
      'a b'/usr/bin/kbench softmax --n 1e6 mine.cpp --format json)");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.get_variant_result("mine")["verdict"], "pass");
  EXPECT_TRUE(fs::exists(get_path("a b/usr/share/bash-completion/completions/kbench")));
  EXPECT_EQ(result.get_variant_result("cpu")["sources"][0]["path"], "kernels/softmax/cpu.cpp");
}

}  // namespace
}  // namespace kbench
