#include "timing/gpu_lock.hpp"

#include <fmt/core.h>

#include <future>

#include "runtime/environment.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

TEST(TimingLockTest, BlocksTimingAndVerificationOnlyOnLockedGpu) {
  const DeviceInfo gpu{"", "90", 0, fmt::format("test-{}-a", getpid())};
  const DeviceInfo other_gpu{"", "90", 0, fmt::format("test-{}-b", getpid())};
  Fd timing_lock = acquire_timing_lock(gpu);
  EXPECT_TRUE(acquire_timing_lock(other_gpu));
  std::atomic<bool> released = false;
  auto timing_task =
      std::async(std::launch::async, [&] { return acquire_timing_lock(gpu) && released; });
  auto verification_task = std::async(std::launch::async, [&] {
    wait_for_timing_lock(gpu);
    return released.load();
  });
  timing_task.wait_for(std::chrono::milliseconds(200));
  released = true;
  timing_lock = {};
  EXPECT_TRUE(timing_task.get());
  EXPECT_TRUE(verification_task.get());
  for (const DeviceInfo& device : {gpu, other_gpu})
    fs::remove("/tmp/kbench-" + device.uuid + ".lock");
}

using GpuLockTest = GpuWorkspace;

TEST_F(GpuLockTest, RunWaitsForTimingLock) {
  const Fd timing_lock = acquire_timing_lock(select_device("cuda").device->get_info());
  const CommandResult result = run_shell(
      "kbench softmax --n 100 --variant naive 2>log &\n"
      "until grep -q waiting log || ! kill -0 $!; do sleep 0.05; done; kill $!; wait $!");
  EXPECT_EQ(result.exit_code, 130);
  EXPECT_EQ(result.out, "");
}

}  // namespace
}  // namespace kbench
