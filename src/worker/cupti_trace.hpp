// Traces every kernel, copy and memset that this process runs, on any stream and from any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "device/measurement.hpp"

namespace kbench {

struct Operation {
  std::uint32_t correlation_id;  // Increases with each CUDA call that the process makes.
  std::uint32_t stream;
  std::uint64_t start_ns, end_ns;
  std::optional<KernelInfo> kernel;  // The kernel name is mangled.
};

// Must be called before the CUDA context is created.
void start_trace();
// The callbacks record each kernel's local memory size and origin, but slow its launch on the host.
void set_launch_callbacks_enabled(bool is_enabled);

// Returns whether the code of the kernel with the mangled `name` is PyTorch's or a CUDA library's.
bool is_framework_kernel(const std::string& name);

// Returns the operations since the previous call, in launch order. The caller must synchronize the
// device first.
std::vector<Operation> drain_trace();

}  // namespace kbench
