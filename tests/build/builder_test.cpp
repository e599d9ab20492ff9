#include "build/builder.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "build/cache.hpp"
#include "build/includes.hpp"
#include "build/toolchain.hpp"
#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class BuildTest : public Workspace {
 protected:
  // The variant is correct if FACTOR is 1.
  void SetUp() override {
    write_text("src dir/mine.cpp", make_correct_softmax_source("if (FACTOR != 1) return;",
                                                               "#include \"../common/factor.h\""));
    write_text("common/factor.h", "#ifndef FACTOR\n#define FACTOR 1\n#endif\n");
  }

  [[nodiscard]] CommandResult run_variant(const std::string& extra_arguments = "") const {
    return run_on_cpu("softmax --n 100 --shapes timed --variant none 'src dir/mine.cpp' " +
                      extra_arguments);
  }

  [[nodiscard]] std::string list_module_inodes() const {
    return run_shell("find $KBENCH_CACHE/builds -name '*.so' -printf '%i\n'").out;
  }
};

TEST_F(BuildTest, ReusesModuleUntilHeaderOrFlagChanges) {
  ASSERT_EQ(run_variant().exit_code, 0);
  const std::string initial_inodes = list_module_inodes();
  EXPECT_EQ(run_variant().exit_code, 0);
  EXPECT_EQ(list_module_inodes(), initial_inodes);
  EXPECT_EQ(run_variant("--flags=-DFACTOR=2").exit_code, 1);

  // The size and modification time stay the same, so only the contents differ.
  const auto modification_time = fs::last_write_time(get_path("common/factor.h"));
  write_text("common/factor.h", "#ifndef FACTOR\n#define FACTOR 2\n#endif\n");
  fs::last_write_time(get_path("common/factor.h"), modification_time);
  EXPECT_EQ(run_variant().exit_code, 1);
}

TEST_F(BuildTest, RebuildsWhenNewHeaderShadowsAnother) {
  write_text("mine.cpp", make_correct_softmax_source("", "#include \"solve.h\""));
  EXPECT_EQ(run_on_cpu("softmax --n 9 --shapes timed --variant none mine.cpp").exit_code, 0);
  write_text("solve.h", "#error now there is one");
  EXPECT_THAT(run_on_cpu("softmax --n 9 --shapes timed --variant none mine.cpp").out,
              HasSubstr("now there is one"));
}

TEST_F(BuildTest, ConcurrentRunsShareCache) {
  const CommandResult result = run_shell(
      "for i in 1 2 3 4; do (kbench softmax --device cpu --n 100 --shapes timed --variant none "
      "'src dir/mine.cpp' >/dev/null; echo $?) & done; wait");
  EXPECT_EQ(result.out, "0\n0\n0\n0\n") << result.err;
}

TEST_F(BuildTest, RanksEachValueOfDefine) {
  const CommandResult result = run_variant("-D FACTOR=1,2");
  EXPECT_EQ(result.get_variant_result("mine[FACTOR=1]")["rank"], 1);
  EXPECT_EQ(result.get_variant_result("mine[FACTOR=2]")["verdict"], "wrong");
}

TEST_F(BuildTest, ReportsFirstCompilerErrorWithLineNumber) {
  write_text("common/factor.h", "\n#define FACTOR nonesuch\n");
  const Json result = run_variant().get_variant_result("mine");
  EXPECT_EQ(result["verdict"], "build-error");
  EXPECT_THAT(result["reason"], AllOf(HasSubstr("factor.h:2"), HasSubstr("nonesuch"),
                                      testing::Not(HasSubstr("kbench_unit"))));
}

TEST_F(BuildTest, DoesNotShellExpandFileName) {
  write_text("$(touch marker) `x`;.cpp", make_correct_softmax_source());
  EXPECT_EQ(run_on_cpu("softmax --n 9 --shapes timed --variant none '$(touch marker) `x`;.cpp'")
                .exit_code,
            0);
  EXPECT_FALSE(fs::exists(get_path("marker")));
}

TEST_F(BuildTest, TrimCacheEvictsOldestModuleFirst) {
  for (const int age_hours : {1, 2, 3}) {
    const std::string name = fmt::format("cache/entry{}/module.so", age_hours);
    write_text(name, std::string(1000, 'x'));
    fs::last_write_time(get_path(name),
                        fs::file_time_type::clock::now() - std::chrono::hours(age_hours));
  }
  trim_cache(get_path("cache"), 2500);
  EXPECT_FALSE(fs::exists(get_path("cache/entry3")));
  EXPECT_TRUE(fs::exists(get_path("cache/entry2/module.so")));
}

TEST(ParseDependenciesTest, DecodesMakeEscapes) {
  const Paths paths = parse_dependencies("a.o: a.cpp /my\\ dir/b.h \\\n /c$$.h\n\n/my lib/d.a:\n");
  EXPECT_THAT(paths, AllOf(Contains("/my dir/b.h"), Contains("/c$.h"), Contains("/my lib/d.a")));
}

// Uses one Builder for several builds of a source that includes value.h.
class BuilderReuseTest : public Workspace {
 protected:
  void SetUp() override {
    setenv("KBENCH_CACHE", get_path("cache").c_str(), 1);
    write_text("source.cpp", "#include \"value.h\"\nint value = VALUE;\n");
    request_.build_spec.sources = {get_path("source.cpp")};
    builder_.emplace(get_path("scratch"), Paths{});
  }

  void TearDown() override {
    builder_.reset();
    setenv("KBENCH_CACHE", original_cache_.c_str(), 1);
  }

  void write_header(const std::string& value) const {
    write_text("value.h", "#define VALUE " + value);
  }
  Build start_build() { return builder_->start(request_); }

 private:
  std::string original_cache_ = get_environment_variable("KBENCH_CACHE");
  BuildRequest request_;
  std::optional<Builder> builder_;
};

TEST_F(BuilderReuseTest, ReusesFinishedBuildOnlyWhileInputsAreUnchanged) {
  write_header("1");
  const Build build = start_build();
  const Module& original = build.wait();
  ASSERT_EQ(original.error, "");
  EXPECT_EQ(start_build().wait().path, original.path);
  EXPECT_EQ(build.counts->started, 1);

  write_header("2");
  const Module rebuilt = start_build().wait();
  EXPECT_EQ(rebuilt.error, "");
  EXPECT_NE(rebuilt.path, original.path);
}

TEST_F(BuilderReuseTest, ReusesFailedBuildOnlyWhileInputsAreUnchanged) {
  write_header("undeclared");
  const Build build = start_build();
  ASSERT_THAT(build.wait().error, HasSubstr("undeclared"));
  EXPECT_THAT(start_build().wait().error, HasSubstr("undeclared"));
  EXPECT_EQ(build.counts->started, 1);

  write_header("1");
  EXPECT_EQ(start_build().wait().error, "");
}

class NvccArchitectureTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_nvcc_host_compiler()) GTEST_SKIP() << "nvcc is not available";
  }

  // Returns the architecture flags of the compile command for compute capabilities 8.0 and 9.0.
  static Strings plan_architecture_flags(const Strings& user_flags) {
    BuildRequest request{.architectures = {"80", "90"}};
    request.build_spec.sources = {"/source.cu"};
    request.build_spec.flags = user_flags;
    Strings flags = plan_build(request).commands.front();
    std::erase_if(flags, [](const std::string& flag) {
      return flag != "native" && !(flag.starts_with('-') && flag.contains("arch"));
    });
    return flags;
  }
};

TEST_F(NvccArchitectureTest, ExpandsNativeToBaseArchitecturesOfRequest) {
  for (const char* flags : {"-arch=native", "-arch native", "--gpu-architecture=native",
                            "--gpu-architecture native", "-arch sm_86 -DX -arch=native"}) {
    EXPECT_EQ(
        plan_architecture_flags(split(flags, " ")),
        (Strings{"-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"}))
        << flags;
  }
}

TEST_F(NvccArchitectureTest, KeepsExplicitArchitectureAndDefaultsToSpecificTargets) {
  EXPECT_EQ(plan_architecture_flags({"-arch=sm_86"}), Strings{"-arch=sm_86"});
  EXPECT_EQ(plan_architecture_flags({}), (Strings{"-gencode=arch=compute_80,code=sm_80",
                                                  "-gencode=arch=compute_90a,code=sm_90a"}));
}

}  // namespace
}  // namespace kbench
