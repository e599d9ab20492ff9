// Tests tolerances and failure diagnosis on variants that tests/corpus does not cover.
#include <fmt/core.h>

#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

class VerdictTest : public Workspace {
 protected:
  [[nodiscard]] Json evaluate_source(const std::string& source,
                                     const std::string& arguments) const {
    write_text("mine.cpp", "#include <math.h>\n#include <string.h>\n" + source);
    return run_on_cpu(arguments + " --variant none mine.cpp").get_variant_result("mine");
  }
};

std::string make_sum_source(const std::string& term, const std::string& count = "n") {
  return fmt::format(
      "void solve(const float* x, float* y, long n) {{ float s = 0; for (long i = {}; i-- > 0;) s "
      "+= {}; *y = s; }}",
      count, term);
}

// Source of a function that rounds to a 10-bit mantissa, the precision of TF32 and f16.
const std::string kRoundToTf32Source =
    "float round_to_tf32(float v) { unsigned u; memcpy(&u, &v, 4); u = (u + 0x1000) & ~0x1fffu; "
    "memcpy(&v, &u, 4); return v; }\n";

TEST_F(VerdictTest, LongSequentialSumPasses) {
  EXPECT_EQ(evaluate_source(make_sum_source("x[i]"), "reduce_sum --n 5e7")["verdict"], "pass");
}

TEST_F(VerdictTest, LongSumFailsOnDroppedElementOrLowPrecisionOnlyAtTimedSize) {
  EXPECT_EQ(evaluate_source(make_sum_source("x[i]", "n > 1e6 ? n - 1 : n"),
                            "reduce_sum --n 2^21 --seed 1")["verdict"],
            "wrong");
  EXPECT_EQ(
      evaluate_source(kRoundToTf32Source + make_sum_source("n > 1e6 ? round_to_tf32(x[i]) : x[i]"),
                      "reduce_sum --n 2^21 --seed 1")["cause"],
      "precision");
}

TEST_F(VerdictTest, UnderflowIsAttributedToPrecisionButSingleZeroIsNot) {
  const std::string source_prefix = R"(#include <algorithm>
    void solve(const float* x, float* y, long n) {
      const double max_value = *std::max_element(x, x + n);
      double sum = 0;
      for (long i = 0; i < n; ++i) sum += exp(x[i] - max_value);
      for (long i = 0; i < n; ++i) y[i] = exp(x[i] - max_value) / sum;
      if (n == 1000000) { )";
  EXPECT_EQ(evaluate_source(source_prefix + "*std::min_element(y, y + n) = 0; }}",
                            "softmax --n 1e6")["cause"],
            "mismatch");
  EXPECT_EQ(
      evaluate_source(source_prefix + "for (long i = 0; i < n; ++i) y[i] = (_Float16)y[i]; }}",
                      "softmax --n 1e6")["cause"],
      "precision");
}

TEST_F(VerdictTest, ScanMayComputeBlockOffsetBySubtraction) {
  const std::string scan_source =
      kRoundToTf32Source + R"(void solve(const float* x, float* y, long n) {
    float inclusive_total = 0;
    for (long first = 0; first < n; first += 512) {
      const long end = first + 512 < n ? first + 512 : n;
      float block_sum = 0;
      for (long i = first; i < end; ++i) y[i] = block_sum += TERM(x[i]);
      inclusive_total += block_sum;
      for (long i = first; i < end; ++i) y[i] += inclusive_total - block_sum;
    }})";
  write_text("mine.cpp", "#include <string.h>\n" + scan_source);
  const std::string command = "prefix_sum --n 1e4 --variant none mine.cpp --seed 1,2,3 -DTERM=";
  for (const Json& result : run_on_cpu(command + "float").get_results()) {
    EXPECT_EQ(result["verdict"], "pass") << result["reason"];
  }
  for (const Json& result : run_on_cpu(command + "round_to_tf32").get_results()) {
    EXPECT_EQ(result["cause"], "precision");
  }
  EXPECT_EQ(run_on_cpu(command + "float --strict").get_variant_result("mine")["verdict"], "wrong");
}

std::string make_gemm_source(const std::string& term) {
  return kRoundToTf32Source +
         fmt::format(
             R"(void solve(const float* a, const float* b, float* c, long m, long k, long n) {{
    memset(c, 0, m * n * 4);
    for (long r = 0; r < m; ++r) for (long j = 0; j < k; ++j) for (long i = 0; i < n; ++i) {{
      const float x = a[r * k + j], y = b[j * n + i];
      c[r * n + i] += {};
    }}}})",
             term);
}

TEST_F(VerdictTest, F32GemmRejectsTf32UnlessDtypeOrToleranceAllowsIt) {
  const std::string arguments = "gemm --m 96 --k 4096 --n 96";
  const std::string tf32_source =
      make_gemm_source("k == 4096 ? round_to_tf32(x) * round_to_tf32(y) : x * y");
  EXPECT_EQ(evaluate_source(make_gemm_source("x * y"), arguments + " --strict")["verdict"], "pass");
  const Json tf32_result = evaluate_source(tf32_source, arguments);
  EXPECT_EQ(tf32_result["cause"], "precision");
  EXPECT_THAT(tf32_result["reason"], HasSubstr("are those of TF32"));
  EXPECT_EQ(evaluate_source(tf32_source, arguments + " --dtype tf32")["verdict"], "pass");
  EXPECT_EQ(evaluate_source(tf32_source, arguments + " --tolerance 1e-2")["verdict"], "pass");
}

std::string make_layernorm_source(const std::string& variance, const std::string& bias) {
  return fmt::format(
      R"(void solve(const float* x, const float* w, const float* b, float* y, int rows, int cols, float eps) {{
    for (int r = 0; r < rows; ++r, x += cols, y += cols) {{
      float mean = 0, squares = 0, centered_squares = 0;
      for (int i = 0; i < cols; ++i) mean += x[i], squares += x[i] * x[i];
      mean /= cols;
      for (int i = 0; i < cols; ++i) centered_squares += (x[i] - mean) * (x[i] - mean);
      for (int i = 0; i < cols; ++i) y[i] = (x[i] - mean) / sqrtf(fmaxf({}, 0) + eps) * w[i] + {};
    }}}})",
      variance, bias);
}

TEST_F(VerdictTest, LayerNormRequiresBiasAndStrictModeRequiresStableVariance) {
  const std::string arguments = "layernorm --rows 64 --cols 1000";
  const std::string one_pass_source = make_layernorm_source("squares / cols - mean * mean", "b[i]");
  EXPECT_EQ(evaluate_source(make_layernorm_source("centered_squares / cols", "b[i]"),
                            arguments + " --strict")["verdict"],
            "pass");
  EXPECT_EQ(
      evaluate_source(make_layernorm_source("centered_squares / cols", "0"), arguments)["cause"],
      "mismatch");
  EXPECT_EQ(evaluate_source(one_pass_source, arguments)["verdict"], "pass");
  EXPECT_THAT(evaluate_source(one_pass_source, arguments + " --strict")["reason"],
              HasSubstr("mean-dwarfs-spread"));
}

TEST_F(VerdictTest, SmallFormulaErrorIsNotAttributedToPrecision) {
  const Json result =
      evaluate_source(make_layernorm_source("centered_squares / cols", "b[i] * (1 + 8e-6f)"),
                      "layernorm --rows 64 --cols 16 --shapes timed --seed 1");
  EXPECT_EQ(result["cause"], "mismatch");
  EXPECT_THAT(result["reason"], HasSubstr("small but systematic"));
}

TEST_F(VerdictTest, SoftClipRequiresParametersAndStrictModeRejectsCancellation) {
  const std::string naive_source =
      R"(void solve(const float* x, float* y, int n, float low, float high, float beta) {
    const auto softplus = [=](float v) { return BETA * v > 20 ? v : log1pf(expf(BETA * v)) / BETA; };
    for (int i = 0; i < n; ++i) y[i] = x[i] + softplus(low - x[i]) - softplus(x[i] - high);})";
  EXPECT_EQ(evaluate_source(naive_source, "softclip --n 1e4 -DBETA=beta")["verdict"], "pass");
  EXPECT_EQ(evaluate_source(
                naive_source,
                "softclip --n 1e4 -DBETA=beta --min-val 2 --max-val -0.5 --beta 3")["verdict"],
            "pass");
  EXPECT_EQ(evaluate_source(naive_source, "softclip --n 1e4 -DBETA=beta --strict")["verdict"],
            "wrong");
  EXPECT_THAT(evaluate_source(naive_source, "softclip --n 1e4 -DBETA=1")["reason"],
              HasSubstr("beta=4"));
}

TEST_F(VerdictTest, ConstantExpectedOutputIsUnverifiableAndUnranked) {
  for (const char* flag : {"", " --strict"}) {
    const CommandResult result =
        run_on_cpu(std::string("gemm_max_subtract_gelu --max-dim 1") + flag);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_EQ(result.get_variant_result("cpu")["verdict"], "unverifiable");
    EXPECT_TRUE(result.get_variant_result("cpu")["rank"].is_null());
    EXPECT_THAT(result.get_variant_result("cpu")["reason"], HasSubstr("all zeros"));
  }
}

TEST_F(VerdictTest, InherentlyTrivialShapeIsStillVerified) {
  EXPECT_EQ(run_on_cpu("softmax --n 1").get_variant_result("cpu")["verdict"], "pass");
}

TEST_F(VerdictTest, FailureReportsElementIndexAndReproductionCommand) {
  const Json unwritten_result =
      evaluate_source(make_correct_softmax_source("if (n == 1025) --n;"), "softmax --n 5000");
  EXPECT_THAT(unwritten_result["reason"],
              HasSubstr("n=1025 dtype=f32, normal inputs: 1 of 1025 outputs never "
                        "written, first at output[1024]"));
  const Json mismatch_result =
      evaluate_source(make_correct_softmax_source(
                          "if (n == 33) { for (int i = 0; i < n; ++i) y[i] = x[i]; return; }"),
                      "softmax --n 5000");
  const CommandResult reproduction =
      run_shell(mismatch_result["repeat"].get<std::string>() + " --device cpu --format json");
  EXPECT_EQ(reproduction.get_variant_result("mine")["reason"], mismatch_result["reason"]);
}

}  // namespace
}  // namespace kbench
