#include <cstdint>

#include "device/cuda_clock.cuh"
#include "device/cuda_kernels.hpp"

namespace kbench {
namespace {

constexpr int kReadThreads = 512;
constexpr int kReadsPerThread = 4;
// L2 is filled in sectors of this size.
constexpr std::size_t kSectorBytes = 32;

__global__ void kbench_blocking_kernel(BlockingKernelFlags* flags, unsigned launch_id,
                                       unsigned long long timeout_ns) {
  flags->started = launch_id;
  __threadfence_system();
  const unsigned long long start_ns = read_global_timer_ns();
  while (flags->unblocked != launch_id) {
    if (read_global_timer_ns() - start_ns < timeout_ns) continue;
    flags->timed_out = launch_id;
    return;
  }
}

__device__ unsigned load_sink;

__global__ void kbench_read(const unsigned char* data, std::size_t sector_count) {
  const std::size_t first_sector =
      std::size_t{blockIdx.x} * kReadThreads * kReadsPerThread + threadIdx.x;
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < kReadsPerThread; ++i) {
    const std::size_t sector = first_sector + i * kReadThreads;
    if (sector < sector_count) sum += __ldcg(data + sector * kSectorBytes);
  }
  // The condition is never true, but it keeps the compiler from eliminating the loads.
  if (sum == sector_count + 256 * kReadsPerThread) load_sink = sum;
}

__global__ void kbench_fill_shared(unsigned word, unsigned word_count) {
  extern __shared__ volatile unsigned shared_words[];
  for (unsigned i = threadIdx.x; i < word_count; i += blockDim.x) shared_words[i] = word;
}

int get_device_attribute(cudaDeviceAttr attribute) {
  int ordinal = 0, value = 0;
  cudaGetDevice(&ordinal);
  cudaDeviceGetAttribute(&value, attribute, ordinal);
  return value;
}

__global__ void kbench_empty() {}

}  // namespace

void launch_blocking_kernel(BlockingKernelFlags* flags, unsigned launch_id, double timeout_us) {
  kbench_blocking_kernel<<<1, 1>>>(flags, launch_id,
                                   static_cast<unsigned long long>(timeout_us * 1e3));
}

void launch_l2_read(const void* data, std::size_t size_bytes) {
  const std::size_t sector_count = (size_bytes + kSectorBytes - 1) / kSectorBytes;
  kbench_read<<<sector_count / (kReadThreads * kReadsPerThread) + 1, kReadThreads>>>(
      static_cast<const unsigned char*>(data), sector_count);
}

// Each block allocates all of an SM's shared memory, so every SM runs exactly one block.
void launch_shared_memory_fill(int fill_byte) {
  const int size_bytes = get_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  cudaFuncSetAttribute(kbench_fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, size_bytes);
  kbench_fill_shared<<<get_device_attribute(cudaDevAttrMultiProcessorCount), kReadThreads,
                       size_bytes>>>(0x01010101u * fill_byte, size_bytes / sizeof(unsigned));
}

void launch_empty_kernel() { kbench_empty<<<1, 1>>>(); }

}  // namespace kbench
