// Distinguishes a variant's own kernels from those of PyTorch and of the libraries behind it.
#pragma once

#include <string>

namespace kbench {

// Must be called during a kernel launch. Returns whether the innermost caller outside the CUDA
// driver and runtime, which is the shared library that holds the kernel's code, is PyTorch or a
// CUDA math library.
bool is_launched_by_framework();

// Returns whether torch.compile generated the Triton kernel `name` in this worker's cache.
bool is_generated_by_inductor(const std::string& name);

}  // namespace kbench
