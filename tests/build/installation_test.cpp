// Tests an installation outside the checkout, which finds its tools at run time and builds missing
// modules.
#include <fmt/core.h>

#include "build/toolchain.hpp"
#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;
using testing::Not;

class InstallationTest : public Workspace {
 protected:
  void SetUp() override {
    const CommandResult result =
        run_shell(fmt::format("cmake --install {} --prefix staging && mv staging 'my prefix'",
                              shell_quote((get_library_directory() / "../..").string())));
    ASSERT_EQ(result.exit_code, 0) << result.err;
  }

  [[nodiscard]] CommandResult run_installed(const std::string& variables,
                                            const std::string& arguments) const {
    return run_shell(
        fmt::format("{} 'my prefix/bin/kbench' {} --device cpu", variables, arguments));
  }

  [[nodiscard]] std::string count_cached_modules() const {
    return run_shell("find $KBENCH_CACHE -name '*.so' | wc -l").out;
  }
};

TEST_F(InstallationTest, CompilesOnlyBuiltInModulesThatAreMissingOrStale) {
  const std::string arguments = "vector_add --n 99 --shapes timed";
  EXPECT_EQ(run_installed("", arguments).exit_code, 0);
  EXPECT_EQ(count_cached_modules(), "0\n");

  std::ignore = run_shell(
      "sed -i 's/ + make_view/ - make_view/' 'my prefix/share/kbench/kernels/vector_add/cpu.cpp'");
  EXPECT_THAT(run_installed("", arguments).out, HasSubstr("cpu  wrong"));
  EXPECT_EQ(count_cached_modules(), "1\n");

  // The reference and the memory probe are compiled too.
  fs::remove_all(get_path("my prefix/lib/kbench/modules"));
  EXPECT_THAT(run_installed("", arguments).out, HasSubstr("cpu  wrong"));
  EXPECT_EQ(count_cached_modules(), "3\n");
}

TEST_F(InstallationTest, FindsCompilersAndToolkitAtRunTime) {
  write_text("tools/g++",
             fmt::format("#!/bin/sh\nexec {} \"$@\"\n", get_host_compiler().program.string()));
  fs::permissions(get_path("tools/g++"), fs::perms::owner_all);
  write_text("toolkit/bin/nvcc", "");
  write_text("toolkit/lib/libcudart.so.13", "");
  write_text("toolkit/include/crt/host_config.h", "#if __GNUC__ > 11\n");
  const CommandResult result = run_installed("CXX='false tools/g++' CUDA_HOME=toolkit", "doctor");
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr(get_path("tools/g++")),
                                         HasSubstr(get_path("toolkit/bin/nvcc")),
                                         HasSubstr("nvcc needs a g++")));

  write_text("mine.cpp", make_correct_softmax_source());
  const CommandResult result_without_compiler =
      run_installed("CXX= PATH=/nonexistent", "softmax --n 9 mine.cpp");
  EXPECT_EQ(result_without_compiler.exit_code, 3);
  EXPECT_THAT(result_without_compiler.err, HasSubstr("no g++"));
}

TEST_F(InstallationTest, WorkerDoesNotLoadSharedLibstdcxx) {
  const CommandResult result = run_shell("ldd 'my prefix/lib/kbench/kbench-worker'");
  EXPECT_THAT(result.out, HasSubstr("libkbench_worker.so => "));
  EXPECT_THAT(result.out, testing::AllOf(Not(HasSubstr("libstdc++")), Not(HasSubstr("not found"))));
}

}  // namespace
}  // namespace kbench
