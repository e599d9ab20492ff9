// Tests of the timers, compute-sanitizer and the profiler that require a GPU.
#include <fmt/core.h>

#include "profile/nsight_compute.hpp"
#include "support/workspace.hpp"
#include "verify/sanitizer.hpp"

namespace kbench {
namespace {

using testing::Contains;
using testing::HasSubstr;

class GpuEvaluationTest : public GpuWorkspace {
 protected:
  // Writes `name`.cu, which contains `text` after an include of the corpus's block_softmax.cuh.
  void write_variant(const std::string& name, const std::string& text) const {
    write_text(
        name + ".cu",
        fmt::format("#include \"{}\"\n{}",
                    (get_checkout_directory() / "tests/corpus/gpu/block_softmax.cuh").string(),
                    text));
  }

  void write_solve(const std::string& name, const std::string& body,
                   const std::string& preamble = "") const {
    write_variant(name, fmt::format("{}\nvoid solve(const float* x, float* y, long n) {{ {}; }}",
                                    preamble, body));
  }
};

const std::string kLaunchSoftmax = "block_softmax<<<1, kThreads>>>(x, y, n);";

TEST_F(GpuEvaluationTest, UsesEventTimerUnlessAnyVariantSynchronizes) {
  write_solve("plain", kLaunchSoftmax);
  write_solve("synchronizes", kLaunchSoftmax + "cudaDeviceSynchronize()");
  // A run falls back to CUPTI if host load or another test disturbs the event timer, so this
  // retries.
  Json plain_result;
  for (int attempt = 0; attempt < 5 && plain_result["timer"] != "events"; ++attempt) {
    plain_result =
        run_on_gpu("softmax --n 1e5 --variant none plain.cu").get_variant_result("plain");
  }
  EXPECT_EQ(plain_result["timer"], "events");
  EXPECT_TRUE(plain_result["rounds_us"].contains("cupti"));
  const CommandResult combined =
      run_on_gpu("softmax --n 1e5 --variant none plain.cu synchronizes.cu --cache hot");
  EXPECT_EQ(combined.get_variant_result("plain")["timer"], "cupti");
  EXPECT_FALSE(combined.get_variant_result("synchronizes")["rounds_us"].contains("events"));
}

TEST_F(GpuEvaluationTest, ReportsLaunchConfigurationAndResourceUsage) {
  write_solve(
      "mine", "use_local_memory<<<3, dim3(4, 2), 100>>>(n);" + kLaunchSoftmax + kLaunchSoftmax,
      "__global__ void use_local_memory(long n) { volatile int stack[64]; stack[n % 64] = 1; "
      "stack[0] = stack[n / 2 % 64]; }");
  const Json kernels =
      run_on_gpu("softmax --n 100 --variant none mine.cu").get_variant_result("mine")["kernels"];
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(kernels[0]["name"], "use_local_memory(long)");
  EXPECT_EQ(kernels[0]["grid"], Json({3, 1, 1}));
  EXPECT_EQ(kernels[0]["block"], Json({4, 2, 1}));
  EXPECT_EQ(kernels[0]["shared_bytes"], 100);
  EXPECT_GE(kernels[0]["local_bytes"], 256);
  EXPECT_EQ(kernels[1]["launches"], 2);
  EXPECT_GT(kernels[1]["registers"], 0);
}

TEST_F(GpuEvaluationTest, TunedGemmPassesWithoutWgmma) {
  const CommandResult result = run_on_gpu(
      "gemm --m 1024 --k 1024 --n 1024 --dtype f16 --shapes timed --variant none "
      "--flags=-arch=native " +
      shell_quote((get_checkout_directory() / "kernels/gemm/tuned.cu").string()));
  EXPECT_EQ(result.get_variant_result("tuned-2")["verdict"], "pass") << result.out;
}

// These tests are sensitive to other processes on the GPU or exhaust its memory, so CTest runs them
// serially.
using GpuExclusiveTest = GpuEvaluationTest;

TEST_F(GpuExclusiveTest, ReportsHostTimeAndDeviceTime) {
  write_solve("plain", kLaunchSoftmax);
  write_solve("sleeps", "usleep(2000);" + kLaunchSoftmax, "#include <unistd.h>");
  const CommandResult result = run_shell(
      "kbench softmax --n 1000 --shapes timed --variant none plain.cu sleeps.cu --out r.json");
  EXPECT_THAT(result.out,
              testing::AllOf(HasSubstr(" host "), HasSubstr("sleeps  warning: one call")));
  const Json results = parse_json(read_file(get_path("r.json")))["results"];
  EXPECT_LT(results[0]["host_us"], 2000);
  EXPECT_GT(results[1]["host_us"], 2000);
  EXPECT_LT(results[1]["time_us"], 1000);
}

TEST_F(GpuExclusiveTest, WarnsAboutOtherProcessOnGpu) {
  write_solve("idles", "puts(\"up\"); fflush(stdout); sleep(8)",
              "#include <cstdio>\n#include <unistd.h>");
  const CommandResult result = run_shell(
      "kbench softmax --variant none idles.cu >/dev/null 2>log &\n"
      "until grep -q up log; do sleep 0.05; done\n"
      "kbench softmax --variant tuned --format json; kill $!; wait");
  EXPECT_THAT(result.get_variant_result("tuned")["warnings"].get<Strings>(),
              Contains(HasSubstr("another process")));
}

TEST_F(GpuExclusiveTest, MemoryLeakDoesNotAffectOtherVariants) {
  write_solve(
      "leaks",
      "size_t free, total; cudaMemGetInfo(&free, &total); void* p; cudaMalloc(&p, free * 0.9);" +
          kLaunchSoftmax);
  write_solve(
      "allocates",
      "size_t free, total; cudaMemGetInfo(&free, &total); void* p; if (cudaMalloc(&p, total / "
      "8)) return; cudaFree(p);" +
          kLaunchSoftmax);
  const CommandResult result =
      run_on_gpu("softmax --n 100 --shapes timed --variant none leaks.cu allocates.cu");
  EXPECT_EQ(result.get_variant_result("leaks")["cause"], "leak");
  EXPECT_EQ(result.get_variant_result("allocates")["verdict"], "pass");
}

TEST_F(GpuEvaluationTest, SanitizerDetectsErrorsThatDoNotAffectOutput) {
  if (const std::string skip_reason = get_exception_message(get_sanitizer_program);
      !skip_reason.empty())
    GTEST_SKIP() << skip_reason;
  const std::string read_kernel_source =
      "__device__ float sink;\n__global__ void read_element(const float* address) { sink = "
      "*address; }";
  write_solve("memcheck", "read_element<<<1, 1>>>(x + n);" + kLaunchSoftmax, read_kernel_source);
  write_solve("initcheck", "read_element<<<1, 1>>>(y);" + kLaunchSoftmax, read_kernel_source);
  write_solve("racecheck", "write_concurrently<<<1, 64>>>();" + kLaunchSoftmax,
              "\n__global__ void write_concurrently() { __shared__ volatile int shared_value; "
              "shared_value = threadIdx.x; shared_value "
              "= shared_value + 1; }");
  const CommandResult result = run_on_gpu(
      "softmax --n 100 --shapes timed --variant none --sanitize memcheck.cu initcheck.cu "
      "racecheck.cu");
  for (const std::string tool : {"memcheck", "initcheck", "racecheck"}) {
    EXPECT_EQ(result.get_variant_result(tool)["cause"], tool);
    EXPECT_THAT(dump_json(result.get_variant_result(tool)["reason"]), HasSubstr(tool + ".cu:3"));
  }
}

TEST_F(GpuEvaluationTest, RacecheckWarningFailsVariant) {
  if (const std::string skip_reason = get_exception_message(get_sanitizer_program);
      !skip_reason.empty())
    GTEST_SKIP() << skip_reason;
  write_solve("no_syncwarp", "exchange<<<1, 32>>>();" + kLaunchSoftmax,
              "__device__ int sink; __global__ void exchange() { __shared__ volatile int "
              "shared_values[32]; "
              "shared_values[threadIdx.x] = 1; sink = shared_values[threadIdx.x ^ 1]; }");
  const CommandResult result =
      run_on_gpu("softmax --n 100 --shapes timed --variant none --sanitize no_syncwarp.cu");
  EXPECT_EQ(result.get_variant_result("no_syncwarp")["cause"], "racecheck");
}

TEST_F(GpuExclusiveTest, SavesProfilerReport) {
  if (const std::string skip_reason = get_exception_message(get_profiler_program);
      !skip_reason.empty())
    GTEST_SKIP() << skip_reason;
  const Json result =
      run_on_gpu("softmax --n 1000 --variant tuned --profile").get_variant_result("tuned");
  ASSERT_TRUE(result["profile"].is_string()) << result["warnings"];
  EXPECT_GT(fs::file_size(get_path(result["profile"])), 1000);
}

TEST_F(GpuEvaluationTest, GeneratedStarterFilesPass) {
  const CommandResult result = run_shell(
      "kbench new gemm mine.cu && kbench gemm --m 99 --k 99 --n 99 --dtype f16,tf32 mine.cu &&"
      "kbench new --problem p && kbench run p/p.json --device cuda");
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
}

}  // namespace
}  // namespace kbench
