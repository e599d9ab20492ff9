#include "sandbox/git.hpp"

#include <cstdlib>

#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

class RunGitTest : public Workspace {
 protected:
  static constexpr double kTimeoutS = 30;

  void TearDown() override {
    setenv("PATH", original_path_.c_str(), 1);
    unsetenv("GIT_DIR");
  }

 private:
  std::string original_path_ = get_environment_variable("PATH");
};

TEST_F(RunGitTest, NeedsOnlyGitOnPathAndIgnoresInheritedGitDir) {
  ASSERT_EQ(
      run_shell("git init -q repository && mkdir bin && ln -s $(command -v git) bin").exit_code, 0);
  setenv("PATH", get_path("bin").c_str(), 1);
  setenv("GIT_DIR", "missing", 1);
  const auto result = run_git(get_path("repository"), {"rev-parse", "--git-dir"}, kTimeoutS);
  ASSERT_TRUE(result.has_value());
  EXPECT_EQ(result->output, ".git");
}

TEST_F(RunGitTest, DistinguishesMissingGitFromFailedCommand) {
  EXPECT_NE(run_git(get_path("missing"), {"status"}, kTimeoutS).value().status, 0);
  setenv("PATH", get_path("missing").c_str(), 1);
  const auto result = run_git(get_path(), {"status"}, kTimeoutS);
  ASSERT_FALSE(result.has_value());
  EXPECT_THAT(result.error(), testing::HasSubstr("cannot start git"));
}

}  // namespace
}  // namespace kbench
