// CUB's device-wide reduction. kbench_setup allocates the temporary storage, so that it is not
// timed.
#include <cub/device/device_reduce.cuh>

#include "common/launch.cuh"

static void* temp_storage;
static size_t temp_storage_bytes;

void solve(const float* input, float* output, long n) {
  cub::DeviceReduce::Sum(temp_storage, temp_storage_bytes, input, output, n);
}

void kbench_setup(long n) {
  static kernels::Workspace memory;
  temp_storage = nullptr;
  solve(nullptr, nullptr, n);  // Without temp_storage, CUB only sets temp_storage_bytes.
  temp_storage = memory.reserve<char>(temp_storage_bytes);
}
