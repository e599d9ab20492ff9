// Uses fakes to test behavior on hardware that is not available to the tests.
#include "device/nvml.hpp"
#include "runtime/environment.hpp"
#include "support/workspace.hpp"
#include "timing/limit_probes.hpp"

namespace kbench {
namespace {

using HardwareTest = Workspace;

TEST_F(HardwareTest, ReadsClocksOfMigInstanceFromItsPhysicalGpu) {
  write_text("nvml.cpp", R"(#include <string.h>
      static int instance, gpu;
      extern "C" {
      int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
        return strcmp(uuid, "MIG-12-34") != 0 ? 6 : (*device = &instance, 0);
      }
      int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void*, void** device) {
        return *device = &gpu, 0;
      }
      int nvmlDeviceGetClockInfo(void* device, int, int* mhz) {
        return device != &gpu ? 3 : (*mhz = 1410, 0);
      }})");
  ASSERT_EQ(run_shell("g++ -shared -fPIC nvml.cpp -o nvml.so").exit_code, 0);
  EXPECT_EQ(Nvml("GPU-12-34", get_path("nvml.so").c_str()).get_status().clock_mhz, 1410);
  EXPECT_EQ(Nvml("GPU-56-78", get_path("nvml.so").c_str()).get_status().clock_mhz, 0);
}

TEST_F(HardwareTest, RejectsExclusiveComputeModeAndOldGpus) {
  DeviceInfo device{"H100", "90"};
  EXPECT_NO_THROW(require_supported_device(device));
  device.allows_multiple_processes = false;
  EXPECT_THAT(get_exception_message([&] { require_supported_device(device); }),
              testing::HasSubstr("compute mode"));
  EXPECT_THAT(get_exception_message([] { require_supported_device({"T4", "75"}); }),
              testing::HasSubstr("sm_80"));
}

TEST_F(HardwareTest, MeasuresNoTensorLimitWhereTcgen05IsFastest) {
  for (const char* architecture : {"80", "90", "120"}) {
    EXPECT_THAT(get_names(list_limit_probes("tensor", architecture)),
                testing::ElementsAre("memory.cu", "tensor.cu"));
  }
  for (const char* architecture : {"100", "103", "110"}) {
    EXPECT_THAT(list_limit_probes("tensor", architecture), testing::IsEmpty());
    EXPECT_THAT(get_names(list_limit_probes("", architecture)), testing::ElementsAre("memory.cu"));
  }
}

}  // namespace
}  // namespace kbench
