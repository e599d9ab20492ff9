// A failure of the machine or of a reference must not be attributed to a variant.
#include "runtime/machine_failure.hpp"

#include <fmt/core.h>

#include "sandbox/policy.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

class MachineFailureTest : public Workspace {
 protected:
  [[nodiscard]] CommandResult run_variant_file(const std::string& prefix,
                                               const std::string& suffix = "") const {
    return run_shell(
        prefix +
        " kbench vector_add --n 99 --shapes timed --device cpu --variant none --format "
        "json k.cpp " +
        suffix);
  }

  // Writes a problem with an i64 input `x` and an i64 output `y`. `body` is the body of its
  // reference.
  void write_integer_problem(const std::string& body) const {
    write_text("problem.json",
               R"({"name": "p", "params": {"n": {"default": 100}}, "reference": "reference.cpp",
        "entries": {"solve": ["x", "y", "n"]}, "families": {"normal": {}},
        "tensors": {"x": {"role": "in", "shape": ["n"], "type": "i64", "values": {"kind": "integers", "low": 1, "high": 1000}},
                    "y": {"role": "out", "shape": ["n"], "type": "i64"}}})");
    write_text("reference.cpp",
               "#include <cstdio>\n#include <kbench/reference.hpp>\n"
               "void reference(kbench::Input x, kbench::Output y, kbench::Index n) {" +
                   body + "}");
  }

  void write_integer_variant(const std::string& name, const std::string& expression) const {
    write_text(name + ".cpp",
               "void solve(const long* x, long* y, int n) { for (int i = 0; i < n; ++i) y[i] = " +
                   expression + "; }");
  }
};

TEST_F(MachineFailureTest, CompilerOutOfMemoryProducesNoVerdict) {
  write_text("k.cpp", make_vector_add_source("a[i] + b[i]", "#include <Eigen/Core>"));
  const CommandResult result = run_variant_file("ulimit -d 120000; OMP_NUM_THREADS=1");
  EXPECT_EQ(result.exit_code, 3) << result.err;
  EXPECT_THAT(result.out, testing::Not(HasSubstr("build-error")));
  write_text("k.cpp", "#error No space left on device");
  EXPECT_EQ(run_variant_file("").get_variant_result("k")["verdict"], "build-error");
}

TEST_F(MachineFailureTest, ExternallyKilledWorkerProducesNoVerdict) {
  write_text("k.cpp",
             make_vector_add_source(R"((printf("pid %d\n", getpid()), fflush(stdout), sleep(5)))",
                                    "#include <stdio.h>\n#include <unistd.h>"));
  const CommandResult killed =
      run_variant_file("",
                       "2>log & until grep -q ^pid log; do sleep 0.05; done; kill -9 $(sed "
                       "-n 's/^pid //p' log); wait $!");
  EXPECT_EQ(killed.exit_code, 3);
  EXPECT_EQ(killed.out, "");
  write_text("k.cpp", make_vector_add_source("raise(SIGKILL)", "#include <signal.h>"));
  EXPECT_EQ(run_variant_file("").get_variant_result("k")["verdict"], "crash");
}

TEST_F(MachineFailureTest, AllocationFailureIsMachineFailureOnlyWhenMemoryIsLow) {
  write_text("k.py", "");
  const BuildSpec build_spec{{get_path("k.py")}};
  const Failure out_of_memory(Verdict::crash, "exception",
                              "torch.OutOfMemoryError: CUDA out of memory");
  EXPECT_TRUE(is_machine_failure(out_of_memory, build_spec, true));
  EXPECT_FALSE(is_machine_failure(out_of_memory, build_spec, false));
  EXPECT_TRUE(is_machine_failure({Verdict::crash, "exception", "OSError: No space left on device"},
                                 build_spec, false));
  EXPECT_FALSE(is_machine_failure({Verdict::crash, "exception", "ValueError"}, build_spec, true));
}

TEST_F(MachineFailureTest, ConfinedReferenceCrashFailsOnlyItsCase) {
  write_integer_problem(fmt::format(
      R"(fopen("{}", "w"); if (n == 7) __builtin_trap(); for (int i = 0; i < n; ++i) y.set(i, 2 * x[i]);)",
      get_path("marker").string()));
  write_integer_variant("k", "2 * x[i]");
  const Json results = run_on_cpu("problem.json --n 6,7,8 k.cpp").get_results();
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0]["verdict"], "pass");
  EXPECT_EQ(results[1]["cause"], "reference-failed");
  EXPECT_THAT(results[1]["reason"], HasSubstr("the reference reference.cpp failed on n=7"));
  EXPECT_EQ(results[2]["verdict"], "pass");
  EXPECT_EQ(fs::exists(get_path("marker")), get_landlock_version() == 0);
}

TEST_F(MachineFailureTest, ComparesLowBitsOf64BitIntegers) {
  write_integer_problem(
      "for (int i = 0; i < n; ++i) y.set_integer(i, (x.get_integer(i) << 53) + 1);");
  write_integer_variant("correct", "(x[i] << 53) + 1");
  write_integer_variant("rounded", "x[i] << 53");
  const CommandResult result = run_on_cpu("problem.json correct.cpp rounded.cpp");
  EXPECT_EQ(result.get_variant_result("correct")["verdict"], "pass");
  EXPECT_THAT(result.get_variant_result("rounded")["reason"],
              HasSubstr("100 of 100 outputs wrong"));
}

}  // namespace
}  // namespace kbench
