// Tracks the memory that variants allocate through the CUDA runtime. The worker's library
// interposes cudaMalloc and the related functions, and is loaded before the runtime.
#pragma once

#include "device/measurement.hpp"

namespace kbench {

// Sets the contents of later allocations. New memory often holds zeros or the previous output,
// which would hide a missing initialization.
void set_device_allocation_fill(ScratchFill fill);

std::size_t get_allocated_device_bytes();

}  // namespace kbench
