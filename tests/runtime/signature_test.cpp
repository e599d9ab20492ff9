#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

class SignatureTest : public Workspace {
 protected:
  [[nodiscard]] CommandResult run_source(const std::string& source,
                                         const std::string& flags = "--n 100") const {
    write_text("mine.cpp", source);
    return run_on_cpu("softmax --variant none --shapes timed mine.cpp " + flags);
  }
};

TEST_F(SignatureTest, MismatchReportsExpectedSignature) {
  for (const char* source :
       {"void solve(const float*, float*) {}", "void solve(const double*, double*, int) {}",
        "void solve(const float*, float*, float) {}",
        "void softmax(const float*, float*, int) {}"}) {
    const Json result = run_source(source).get_variant_result("mine");
    EXPECT_EQ(result["verdict"], "build-error") << source;
    EXPECT_THAT(result["reason"],
                HasSubstr("void solve(const float* input, float* output, long n)"));
  }
}

TEST_F(SignatureTest, RejectsSizeThatOverflowsParameterType) {
  const Json result = run_source("void solve(const float*, float*, short) {}", "--n 2^15")
                          .get_variant_result("mine");
  EXPECT_EQ(result["cause"], "size-overflow");
  EXPECT_THAT(result["reason"], HasSubstr("n=32768 does not fit the short"));
}

TEST_F(SignatureTest, UnsupportedDtypeIsSkippedUnlessItIsTheOnlyDtype) {
  const CommandResult result = run_source(make_correct_softmax_source(), "--n 100 --dtype f16,f32");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.get_results()[0]["verdict"], "skipped");
  EXPECT_EQ(result.get_results()[1]["verdict"], "pass");
  EXPECT_EQ(run_source(make_correct_softmax_source(), "--n 100 --dtype f16")
                .get_variant_result("mine")["verdict"],
            "build-error");
}

TEST_F(SignatureTest, SetupFunctionReceivesScalarsAndIsNotTimed) {
  const std::string setup =
      "#include <unistd.h>\nint setup_n; void kbench_setup(int n) { setup_n = n; usleep(300000); }";
  const Json result = run_source(make_correct_softmax_source("if (setup_n != n) return;", setup))
                          .get_variant_result("mine");
  EXPECT_EQ(result["verdict"], "pass");
  EXPECT_LT(result["time_us"], 300'000);
  EXPECT_THAT(run_source(make_correct_softmax_source("", "void kbench_setup(float*) {}"))
                  .get_variant_result("mine")["reason"],
              HasSubstr("void kbench_setup(long n)"));
}

TEST_F(SignatureTest, ArgumentOrderDependsOnEntryPointName) {
  write_text("mine.cpp",
             R"(void solution(const float* a, const float* b, float* c, long m, long n, long k) {
    for (long i = 0; i < m * n; ++i) {
      c[i] = 0;
      for (long j = 0; j < k; ++j) c[i] += a[i / n * k + j] * b[j * n + i % n];
    }})");
  EXPECT_EQ(run_on_cpu("gemm --m 3 --k 50 --n 7 --variant none mine.cpp").exit_code, 0);
}

}  // namespace
}  // namespace kbench
