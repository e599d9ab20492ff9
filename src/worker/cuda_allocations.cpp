#include "worker/cuda_allocations.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace kbench {
namespace {

std::atomic<ScratchFill> current_fill = ScratchFill::none;
std::atomic<std::size_t> total_bytes = 0;

// Variants free memory in their static destructors, so this is never destroyed.
struct AllocationTable {
  std::mutex mutex;
  std::unordered_map<void*, std::size_t> sizes;
};
AllocationTable& allocations = *new AllocationTable;

// Fills and records the allocation at `*data`, and returns `status`. If `stream` is null, the fill
// completes before the return, because the caller may then use any stream.
cudaError_t record_allocation(cudaError_t status, void* const* data, std::size_t size_bytes,
                              const cudaStream_t* stream = nullptr) {
  if (status != cudaSuccess || size_bytes == 0) return status;
  if (const ScratchFill fill = current_fill; fill != ScratchFill::none) {
    cudaMemsetAsync(*data, get_fill_byte(fill), size_bytes, stream == nullptr ? nullptr : *stream);
    if (stream == nullptr) cudaStreamSynchronize(nullptr);
  }
  const std::lock_guard lock(allocations.mutex);
  total_bytes += size_bytes - std::exchange(allocations.sizes[*data], size_bytes);
  return status;
}

void record_free(void* data) {
  const std::lock_guard lock(allocations.mutex);
  if (const auto entry = allocations.sizes.extract(data)) total_bytes -= entry.mapped();
}

}  // namespace

void set_device_allocation_fill(ScratchFill fill) { current_fill = fill; }

std::size_t get_allocated_device_bytes() { return total_bytes; }

}  // namespace kbench

#define RUNTIME(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-identifier-naming): the names are the runtime's.
#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return kbench::record_allocation(RUNTIME(cudaMalloc)(devPtr, size), devPtr, size);
}

cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned flags) {
  return kbench::record_allocation(RUNTIME(cudaMallocManaged)(devPtr, size, flags), devPtr, size);
}

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return kbench::record_allocation(RUNTIME(cudaMallocAsync)(devPtr, size, hStream), devPtr, size,
                                   &hStream);
}

cudaError_t cudaFree(void* devPtr) {
  kbench::record_free(devPtr);
  return RUNTIME(cudaFree)(devPtr);
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  kbench::record_free(devPtr);
  return RUNTIME(cudaFreeAsync)(devPtr, hStream);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
