#include <fmt/core.h>

#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;

class CompletionTest : public Workspace {
 protected:
  // Returns the completions at the end of `line`. As in bash, the current token starts after the
  // last space or "=".
  [[nodiscard]] Strings get_completions(const std::string& line) const {
    const CommandResult result = run_shell(fmt::format(
        R"(source {}; COMP_LINE={}' trailing arguments' COMP_POINT={} _kbench kbench {}
           echo "${{COMPREPLY[@]}}")",
        shell_quote((get_checkout_directory() / "src/cli/completion.bash").string()),
        shell_quote(line), line.size(), shell_quote(line.substr(line.find_last_of(" =") + 1))));
    EXPECT_EQ(result.err, "") << line;
    return split_arguments(split(result.out, "\n")[0]);
  }
};

TEST_F(CompletionTest, CompletesCommandsAndProblemNames) {
  EXPECT_THAT(get_completions("kbench "), IsSupersetOf({"run", "batch", "softmax", "all"}));
  EXPECT_THAT(get_completions("kbench l"), ElementsAre("leaderboard", "list", "layernorm"));
  EXPECT_THAT(get_completions("kbench --v"), ElementsAre("--version"));
  for (const char* prefix : {"list", "new", "run", "run --device cpu --strict"}) {
    EXPECT_THAT(get_completions(fmt::format("kbench {} softm", prefix)),
                ElementsAre("softmax", "softmax_rows"));
  }
}

TEST_F(CompletionTest, CompletesFlagsAndFlagValues) {
  EXPECT_THAT(get_completions("kbench batch in --sh"), ElementsAre("--shard", "--shapes"));
  EXPECT_THAT(get_completions("kbench leaderboard --format "),
              ElementsAre("table", "json", "md", "csv", "html"));
  EXPECT_THAT(get_completions("kbench doctor --device=cu"), ElementsAre("cuda"));
  EXPECT_THAT(get_completions("kbench gemm_max_subtract_gelu --in"), ElementsAre("--in-features"));
  EXPECT_THAT(get_completions("kbench gemm --dtype f16,t"), ElementsAre("f16,tf32"));
  EXPECT_THAT(get_completions("kbench softmax --variant "),
              IsSupersetOf({"cudnn", "torch-eager", "none"}));
}

TEST_F(CompletionTest, CompletesParametersOfUserConfig) {
  ASSERT_EQ(run_shell("kbench new --problem p && sed -i 's/\"n\"/\"width\"/g' p/p.json").exit_code,
            0);
  EXPECT_THAT(get_completions("kbench run p/p.json --w"), ElementsAre("--width"));
}

TEST_F(CompletionTest, LeavesFileNamesToShellAndExecutesNoUserCode) {
  write_text("model.py", "open('" + get_path("executed").string() + "', 'w')");
  EXPECT_THAT(get_completions("kbench run model.py --"), Contains("--strict"));
  for (const char* line : {"kbench softmax ", "kbench softmax --out ", "kbench compare ",
                           "kbench new softmax a.cu ", "kbench softmx -", "kbench run 'a b"}) {
    EXPECT_THAT(get_completions(line), IsEmpty()) << line;
  }
  EXPECT_EQ(run_shell("ls -A").out, "model.py\n");
}

}  // namespace
}  // namespace kbench
