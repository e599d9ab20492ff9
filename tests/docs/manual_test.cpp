// Runs the commands in the `sh` code blocks of README.md and docs/*.md verbatim.
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

Strings extract_commands(const std::string& page) {
  const std::string text =
      boost::replace_all_copy(read_file(get_checkout_directory() / page), "\\\n", " ");
  Strings commands;
  bool in_sh_block = false;
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with("```")) {
      in_sh_block = line == "```sh";
    } else if (in_sh_block && !line.empty() && !line.starts_with('#')) {
      // scripts/kbench builds the project and then runs kbench, so the prefix is dropped.
      commands.push_back(line.starts_with("scripts/kbench ") ? line.substr(8) : line);
    }
  }
  return commands;
}

Strings list_pages_with_commands() {
  Strings pages{"README.md"};
  for (const fs::path& file : fs::directory_iterator(get_checkout_directory() / "docs")) {
    if (file.extension() == ".md") pages.push_back("docs/" + file.filename().string());
  }
  std::erase_if(pages, [](const std::string& page) { return extract_commands(page).empty(); });
  std::ranges::sort(pages);
  return pages;
}

// Creates the files that the documented commands refer to, in work/ and its parent directory.
constexpr const char* kCreateExampleFilesScript = R"(set -e
    mkdir -p bin include lib work/results/published work/generated/softmax/alpha
    ln -s /bin/false bin/python3
    ar rc lib/libmine.a
    cd work
    for file in mine.cu a.cu b.cu mine.py solution.py Problem.py; do kbench new softmax $file; done
    cp ../correct.cpp generated/softmax/alpha/1.cpp
    echo '{"problem": "softmax", "file": "generated/softmax/alpha/1.cpp", "params": {"n": 99},' \
         '"meta": {"model": "a"}}' > manifest.jsonl)";

// Hides the GPU and PyTorch, so that the commands behave identically on every machine.
class ManualTest : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    write_text("correct.cpp", make_correct_softmax_source());
    const CommandResult result = run_shell(kCreateExampleFilesScript);
    ASSERT_EQ(result.exit_code, 0) << result.err;
  }

  [[nodiscard]] CommandResult run_documented_command(const std::string& command) const {
    // `kbench new` does not overwrite a file, so its target must not exist.
    if (command.starts_with("kbench new ")) {
      fs::remove(get_path("work") / split_arguments(command.substr(0, command.find('#'))).back());
    }
    return run_shell("export CUDA_VISIBLE_DEVICES= PATH=$PWD/bin:$PATH; cd work\n" + command);
  }
};

TEST_P(ManualTest, DocumentedCommandsExitWithExpectedStatus) {
  for (const std::string& command : extract_commands(GetParam())) {
    const std::string program = command.substr(0, command.find(' '));
    // The build, test and Slurm scripts are tested separately, and compare.py belongs to Google
    // Benchmark.
    if (program.starts_with("scripts/")) {
      EXPECT_TRUE(fs::exists(get_checkout_directory() / program)) << command;
    } else if (program != "cmake" && program != "compare.py") {
      const CommandResult result = run_documented_command(command);
      // These commands name a device or a file that requires a GPU or PyTorch, so they exit with
      // status 3.
      const bool needs_gpu_or_torch =
          program == "kbench" && !command.starts_with("kbench new ") &&
          testing::Value(command.substr(0, command.find('#')),
                         AnyOf(HasSubstr("--device cuda"), HasSubstr(".cu"), HasSubstr(".py")));
      EXPECT_EQ(result.exit_code, needs_gpu_or_torch ? 3 : 0) << command << "\n"
                                                              << result.out << result.err;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, ManualTest, testing::ValuesIn(list_pages_with_commands()),
                         [](const auto& page) { return fs::path(page.param).stem().string(); });

using TutorialTest = Workspace;

TEST_F(TutorialTest, CreatesReluProblem) {
  const CommandResult result =
      run_shell("set -e\n" + join(extract_commands("docs/problems.md"), "\n"));
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_EQ(run_shell("grep -l fmax relu/*").out,
            "relu/cpu.cpp\nrelu/naive.cu\nrelu/reference.cpp\n");
}

using GpuManualTest = GpuWorkspace;

TEST_F(GpuManualTest, FirstReadmeCommandRanksGpuVariants) {
  const CommandResult result = run_shell(extract_commands("README.md").at(0));
  EXPECT_EQ(result.exit_code, 0) << result.err;
  for (const std::string variant : {"tuned", "naive", "cpu"}) {
    EXPECT_THAT(split(result.out, "\n"),
                testing::Contains(testing::MatchesRegex("[0-9].* " + variant + " .*s .* pass")));
  }
}

}  // namespace
}  // namespace kbench
