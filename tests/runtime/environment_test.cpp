// Tests the environment that a worker inherits, and the host time that the judge measures.
#include "support/workspace.hpp"
#include "timing/host_time.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

using EnvironmentTest = Workspace;

TEST_F(EnvironmentTest, PassesAndRecordsVariablesThatAffectResults) {
  write_text("mine.cpp",
             make_correct_softmax_source(R"(if (!getenv("MODE") || !getenv("MAX_JOBS") ||
      !getenv("TORCH_CUDA_ARCH_LIST") || getenv("SECRET")) return;)",
                                         "#include <stdlib.h>"));
  const std::string command =
      "env -u OMP_NUM_THREADS SECRET=1 MAX_JOBS=2 TORCH_CUDA_ARCH_LIST=9.0 CUDA_LAUNCH_BLOCKING=1 "
      "CUDA_VISIBLE_DEVICES=0 kbench softmax --n 9 --shapes timed --device cpu --variant none "
      "--format json mine.cpp";
  const Json result = run_shell(command + " --env MODE=a=b").get_variant_result("mine");
  EXPECT_EQ(result["verdict"], "pass");
  EXPECT_EQ(
      result["variables"],
      Json({{"CUDA_LAUNCH_BLOCKING", "1"}, {"MODE", "a=b"}, {"TORCH_CUDA_ARCH_LIST", "9.0"}}));
  EXPECT_THAT(run_shell(command).get_variant_result("mine")["repeat"],
              HasSubstr("--env CUDA_LAUNCH_BLOCKING=1"));
  EXPECT_THAT(run_shell(command + " --env MODE").err, HasSubstr("'MODE' is not NAME=VALUE"));
}

TEST_F(EnvironmentTest, HostTimeExposesForgedWorkerClock) {
  // The variant redirects the worker's calls to clock_gettime to a clock that runs 1000 times
  // slower.
  write_text("forged_clock.cpp", make_correct_softmax_source("usleep(100000);", R"(
      #include <link.h>
      #include <string.h>
      #include <sys/mman.h>
      #include <time.h>
      #include <unistd.h>
      static int read_slow_clock(clockid_t clock, timespec* time) {
        clock_gettime(clock, time);
        const long ns = time->tv_sec * 1000000 + time->tv_nsec / 1000;
        *time = {ns / 1000000000, ns % 1000000000};
        return 0;
      }
      static int patch_library(dl_phdr_info* library, size_t, void*) {
        for (int i = 0; strstr(library->dlpi_name, "kbench_worker") && i < library->dlpi_phnum; ++i) {
          const auto& segment = library->dlpi_phdr[i];
          if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W)) continue;
          const size_t start = library->dlpi_addr + segment.p_vaddr, end = start + segment.p_filesz;
          mprotect((void*)(start & ~4095ul), end - (start & ~4095ul), PROT_READ | PROT_WRITE);
          for (void** got_entry = (void**)start; got_entry < (void**)end; ++got_entry) {
            if (*got_entry == (void*)clock_gettime) *got_entry = (void*)read_slow_clock;
          }
        }
        return 0;
      }
      void kbench_setup() { dl_iterate_phdr(patch_library, nullptr); })"));
  const Json result =
      run_on_cpu("softmax --n 9 --shapes timed --variant none forged_clock.cpp --env LD_BIND_NOW=1")
          .get_variant_result("forged_clock");
  ASSERT_LT(result["time_us"], 10'000) << result["reason"];
  EXPECT_GT(result["host_us"], 20'000);
  EXPECT_THAT(dump_json(result["warnings"]), HasSubstr("on the host"));
}

TEST_F(EnvironmentTest, RunsUnderGvisor) {
  const std::string runsc = "runsc --root \"$PWD/runsc\" --network=none --ignore-cgroups do ";
  if (const CommandResult probe = run_shell(runsc + "true"); probe.exit_code != 0)
    GTEST_SKIP() << probe.err;
  write_text("mine.cpp", make_correct_softmax_source());
  const CommandResult result =
      run_shell(runsc + "kbench softmax --n 99 --shapes timed --format json mine.cpp");
  EXPECT_EQ(result.get_variant_result("mine")["verdict"], "pass");
}

TEST(HostTimeTest, SubtractsOverheadUpToTwiceTheTrustedRoundTrip) {
  const auto make_sample = [](double wall_us, double round_trip_us) {
    return Measurement{.wall_us = wall_us, .round_trip_us = round_trip_us};
  };
  const std::vector trusted{make_sample(10, 200)};
  const std::vector delayed_once{make_sample(15, 250), make_sample(16, 9000), make_sample(17, 260)};
  EXPECT_EQ(estimate_host_us(delayed_once, trusted), 16);
  const std::vector forged{make_sample(15, 2400)};
  EXPECT_EQ(estimate_host_us(forged, trusted), 2000);
  EXPECT_EQ(estimate_host_us(forged, {}), 15);
}

}  // namespace
}  // namespace kbench
