// Error checks and shared device memory, for both the judge's and the worker's CUDA code.
#pragma once

#include <cuda_runtime_api.h>

#include "device/device.hpp"

namespace kbench {

// These throw MachineError if `status` is an error, and if no NVIDIA driver is installed.
void check_cuda(cudaError_t status);
void require_driver();

// Returns the local memory size per thread of `kernel`, which is a CUfunction or a CUkernel.
int get_local_memory_bytes(void* kernel);

// These use the current device. Addresses around a mapping are left unmapped, so that an access
// far outside it faults.
SharedMemory allocate_shareable_device_memory(std::size_t size_bytes);
std::shared_ptr<std::byte> map_device_memory(const Fd& fd, std::size_t size_bytes);
std::shared_ptr<std::byte> allocate_device_memory(std::size_t size_bytes);

}  // namespace kbench
