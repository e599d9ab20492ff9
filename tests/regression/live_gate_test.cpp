// Tests --against and --baseline on a Git repository that contains a small multi-file library.
#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "result/report_json.hpp"
#include "result/synthetic.hpp"
#include "sandbox/policy.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

constexpr const char* kScaleConfig = R"({
  "name": "scale",
  "params": {"n": {"default": 1000}},
  "tensors": {"data": {"role": "inout", "shape": ["n"]}},
  "entries": {"solve": ["data", "n"]},
  "reference": "reference.cpp",
  "variants": {"lib": {"sources": ["entry.cpp", "../lib/src/scale.cpp"], "include_dirs": ["../lib/include"]}}
})";

constexpr const char* kScaleReference = R"(#include <kbench/reference.hpp>
void reference(kbench::Output data, kbench::Index n) {
  kbench::for_each(n, [=] KBENCH_FN(kbench::Index i) { data.set(i, 2 * data[i]); });
})";

// scale() spins until a deadline, so that machine load cannot change which version is slower.
constexpr const char* kScaleLibrary = R"(#include <chrono>
#include <lib/scale.hpp>
void scale(float* data, long n) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(kWaitUs);
  for (long i = 0; i < n; ++i) data[i] *= kFactor;
  while (std::chrono::steady_clock::now() < deadline) continue;
})";

class RegressionGateTest : public Workspace {
 protected:
  void SetUp() override {
    write_text("bench/scale.json", kScaleConfig);
    write_text("bench/reference.cpp", kScaleReference);
    write_text("bench/entry.cpp",
               "#include <lib/scale.hpp>\nvoid solve(float* data, long n) { scale(data, n); }");
    write_text("lib/src/scale.cpp", kScaleLibrary);
    write_text(".gitattributes", "lib/** export-ignore\n");
    write_header(100);
    ASSERT_EQ(run_shell("git init -q && " + kCommitCommand).exit_code, 0);
  }

  void write_header(int wait_us, int factor = 2) const {
    write_text("lib/include/lib/scale.hpp",
               fmt::format("constexpr int kWaitUs = {}, kFactor = {};\nvoid scale(float*, long);",
                           wait_us, factor));
  }

  [[nodiscard]] CommandResult run_gate(const std::string& flags) const {
    return run_on_cpu("bench/scale.json --threshold 100% --out /dev/null " + flags);
  }

  static Json get_change(const CommandResult& result, std::size_t index = 0) {
    if (!is_json(result.out)) throw std::runtime_error(result.err);
    return parse_json(result.out).at("comparison").at("changes").at(index);
  }
};

TEST_F(RegressionGateTest, SlowerHeaderIsRemeasuredAndFailsWithoutModifyingRepository) {
  write_header(1000);
  const std::string snapshot_command = "find . -type f -printf '%p %T@ %s\\n' | sort";
  const std::string original_snapshot = run_shell(snapshot_command).out;
  const CommandResult result = run_gate("--against HEAD");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(get_change(result)["status"], "slower");
  EXPECT_GE(get_change(result)["old_runs"], 3);
  ASSERT_EQ(result.get_results().size(), 1);
  EXPECT_EQ(result.get_variant_result("lib")["rank"], 1);
  EXPECT_GE(result.get_variant_result("lib")["reruns_us"].size(), 2);
  EXPECT_EQ(run_shell(snapshot_command).out, original_snapshot);
  EXPECT_EQ(parse_json(result.out)["environment"]["git_commit"],
            run_shell("printf %s-dirty $(git rev-parse HEAD)").out);
}

TEST_F(RegressionGateTest, UnchangedCodePassesAndIncorrectCodeFails) {
  const CommandResult unchanged = run_gate("--against HEAD");
  EXPECT_EQ(unchanged.exit_code, 0);
  EXPECT_EQ(get_change(unchanged)["status"], "same");
  write_header(100, 3);
  const CommandResult wrong = run_gate("--against HEAD");
  EXPECT_EQ(wrong.exit_code, 1);
  EXPECT_EQ(get_change(wrong)["status"], "broken");
}

TEST_F(RegressionGateTest, FixedVariantPassesAndUnbuildableOldVersionIsError) {
  write_header(100, 3);
  ASSERT_EQ(run_shell(kCommitCommand).exit_code, 0);
  write_header(100);
  const CommandResult fixed = run_gate("--against HEAD");
  EXPECT_EQ(fixed.exit_code, 0);
  EXPECT_EQ(get_change(fixed)["status"], "fixed");
  ASSERT_EQ(run_shell("git rm -qf lib/include/lib/scale.hpp && " + kCommitCommand).exit_code, 0);
  write_header(100);
  EXPECT_EQ(run_gate("--against HEAD").exit_code, 2);
}

TEST_F(RegressionGateTest, OldVersionUsesSourceListOfItsCommit) {
  ASSERT_EQ(run_shell("git mv lib/src/scale.cpp lib/src/moved.cpp && sed -i s/scale.cpp/moved.cpp/ "
                      "bench/scale.json")
                .exit_code,
            0);
  write_header(1);
  const CommandResult result = run_gate("--against HEAD");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(get_change(result)["status"], "faster");
}

TEST_F(RegressionGateTest, OldVersionUsesSubmodulesOfItsCommit) {
  ASSERT_EQ(run_shell(fmt::format("git rm -qr --cached lib && (cd lib && git init -q && {0}) && "
                                  "git submodule -q add ./lib lib && {0}",
                                  kCommitCommand))
                .exit_code,
            0);
  write_header(1);
  EXPECT_EQ(get_change(run_gate("--against HEAD"))["status"], "faster");
}

TEST_F(RegressionGateTest, ComparesFileWithItsOldVersionAndAcceptsNewFile) {
  const auto make_sleeping_source = [](int wait_us) {
    return make_correct_softmax_source(fmt::format("usleep({});", wait_us), "#include <unistd.h>");
  };
  write_text("mine.cpp", make_sleeping_source(5000));
  ASSERT_EQ(run_shell(kCommitCommand).exit_code, 0);
  write_text("mine.cpp", make_correct_softmax_source());
  write_text("extra.cpp", make_correct_softmax_source());
  const CommandResult result =
      run_on_cpu("softmax --n 100 --shapes timed --variant none mine.cpp extra.cpp --against HEAD");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(get_change(result, 0)["status"], "faster");
  EXPECT_EQ(get_change(result, 1)["status"], "new");
}

TEST_F(RegressionGateTest, RejectsInvalidArgumentsBeforeEvaluation) {
  const auto get_usage_error = [](const CommandResult& result) {
    return result.exit_code == 2 && result.out.empty() ? result.err : "";
  };
  EXPECT_THAT(get_usage_error(run_gate("--against no-such-branch")), HasSubstr("no such commit"));
  EXPECT_THAT(get_usage_error(run_gate("--against ''")), HasSubstr("--against"));
  EXPECT_THAT(get_usage_error(run_gate("")), HasSubstr("--threshold needs"));
  EXPECT_THAT(get_usage_error(run_on_cpu("softmax --against HEAD")), HasSubstr("name a file"));
  write_text("new.cpp", make_correct_softmax_source());
  EXPECT_THAT(get_usage_error(run_on_cpu("softmax new.cpp --against HEAD")),
              HasSubstr("nothing to compare"));
  write_text("bench/reference.cpp", std::string(kScaleReference) + "// changed");
  EXPECT_THAT(get_usage_error(run_gate("--against HEAD")), HasSubstr("definition of scale"));
}

TEST_F(RegressionGateTest, ComparesRunWithStoredBaseline) {
  ASSERT_EQ(run_on_cpu("bench/scale.json --out old.json").exit_code, 0);
  EXPECT_EQ(run_gate("--baseline old.json").exit_code, 0);
  const CommandResult hot = run_gate("--baseline old.json --cache hot");
  EXPECT_EQ(hot.exit_code, 2);
  EXPECT_THAT(hot.err, HasSubstr("cache mode"));
  write_header(1000);
  const CommandResult slower = run_gate("--baseline old.json --out gate.xml --out page.html");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_GE(get_change(slower)["new_runs"], 3);
  EXPECT_THAT(read_file(get_path("gate.xml")), HasSubstr("<failure"));
  EXPECT_THAT(read_file(get_path("page.html")), HasSubstr("kWaitUs"));
}

TEST_F(RegressionGateTest, GpuBaselineFailsWithoutGpu) {
  write_text("old.json", render_json(make_report({make_passing_result("lib", 100, "scale")})));
  const CommandResult result =
      run_shell("CUDA_VISIBLE_DEVICES= kbench run bench/scale.json --baseline old.json");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.err, HasSubstr("contains GPU results"));
}

TEST_F(RegressionGateTest, ResolvesSymlinksAtOldCommit) {
  write_text("slow/lib/scale.hpp",
             "constexpr int kWaitUs = 2000, kFactor = 2;\nvoid scale(float*, long);");
  write_text("mine.cpp",
             std::string(kScaleLibrary) + "\nvoid solve(float* data, long n) { scale(data, n); }");
  ASSERT_EQ(
      run_shell("ln -s $PWD/lib/include current && " + kCommitCommand + " && ln -sfn slow current")
          .exit_code,
      0);
  EXPECT_EQ(
      get_change(run_gate("--against HEAD --variant none mine.cpp --flags='-I current'"))["status"],
      "slower");
}

TEST_F(RegressionGateTest, RejectsOldVariantThatReadsModifiedWorkTreeFile) {
  write_text("lib/src/scale.cpp",
             boost::replace_first_copy(std::string(kScaleLibrary), "<lib/scale.hpp>",
                                       '"' + get_path("lib/include/lib/scale.hpp").string() + '"'));
  ASSERT_EQ(run_shell(kCommitCommand).exit_code, 0);
  EXPECT_EQ(run_gate("--against HEAD").exit_code, 0);
  write_header(1000);
  const CommandResult result = run_gate("--against HEAD");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("scale.hpp from the work tree"));
}

// Follows the CMake example in docs/ci.md.
TEST_F(RegressionGateTest, BuildsCMakeLibraryWithGeneratedHeaderInBothTrees) {
  const auto write_project = [this](int wait_us) {
    write_text("CMakeLists.txt", fmt::format(R"(cmake_minimum_required(VERSION 3.25)
        project(mine CXX)
        file(WRITE ${{PROJECT_BINARY_DIR}}/gen/lib/scale.hpp "constexpr int kWaitUs = {}, kFactor = 2; void scale(float*, long);")
        add_library(mine SHARED lib/src/scale.cpp)
        target_include_directories(mine PRIVATE ${{PROJECT_BINARY_DIR}}/gen))",
                                             wait_us));
  };
  write_text(".gitignore", "build\n");
  write_project(100);
  ASSERT_EQ(run_shell(kCommitCommand).exit_code, 0);
  write_project(2000);
  const std::string arguments =
      "--against HEAD --variant none bench/entry.cpp --flags='-I build/gen -L build -lmine' ";
  const CommandResult slower = run_shell(
      "LD_LIBRARY_PATH=$PWD/build kbench bench/scale.json --device cpu --format json --threshold "
      "100% " +
      arguments + "--build 'cmake -B build && cmake --build build'");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_EQ(get_change(slower)["status"], "slower");
  EXPECT_THAT(run_gate(arguments).err, HasSubstr("with --build"));
  EXPECT_THAT(run_gate(arguments + "--build 'echo no compiler; false'").err,
              HasSubstr("no compiler"));
  if (get_landlock_version() < 2) return;
  EXPECT_THAT(run_gate(arguments + "--build \"cat $PWD/CMakeLists.txt\"").err,
              HasSubstr("Permission denied"));
}

TEST_F(RegressionGateTest, SuggestsFetchWhenSubmoduleCommitIsMissing) {
  ASSERT_EQ(
      run_shell(fmt::format("git rm -qr --cached lib && (cd lib && git init -q && {0}) && git "
                            "submodule -q add ./lib lib && {0} && "
                            "rm -rf lib/.git && cd lib && git init -q && touch new && {0}",
                            kCommitCommand))
          .exit_code,
      0);
  EXPECT_THAT(run_gate("--against HEAD").err, HasSubstr("fetch origin"));
}

TEST_F(RegressionGateTest, NeverWritesReportIntoBaselineDirectory) {
  ASSERT_EQ(run_on_cpu("bench/scale.json").exit_code, 0);
  write_header(1000);
  for (int run_index = 0; run_index < 2; ++run_index) {
    const CommandResult result = run_on_cpu("bench/scale.json --baseline results --threshold 100%");
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_EQ(get_change(result)["old_runs"], 1);
    EXPECT_THAT(result.err, HasSubstr("report: results/.gated/"));
  }
  EXPECT_THAT(run_gate("--baseline results --out results/new.json").err,
              HasSubstr("add this run to the baseline"));
}

}  // namespace
}  // namespace kbench
