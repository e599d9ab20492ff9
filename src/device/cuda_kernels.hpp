// The helper kernels around a timed call. Each function launches one on the default stream.
#pragma once

#include <cstddef>

namespace kbench {

// Flags in mapped host memory. Each field holds the `launch_id` of the launch that last set it.
struct BlockingKernelFlags {
  volatile unsigned started;
  volatile unsigned unblocked;
  volatile unsigned timed_out;
};

// A substring of the blocking kernel's mangled name, which identifies it in a trace.
inline constexpr const char* kBlockingKernelName = "kbench_blocking_kernel";

// Blocks the stream until the host sets `flags->unblocked` to `launch_id`, or for at most
// `timeout_us`.
void launch_blocking_kernel(BlockingKernelFlags* flags, unsigned launch_id, double timeout_us);
// Reads `data` into L2, which evicts the previous contents and leaves no dirty lines.
void launch_l2_read(const void* data, std::size_t size_bytes);
// Sets all shared memory on every SM to `fill_byte`. Shared memory otherwise retains the values
// that the previous block wrote.
void launch_shared_memory_fill(int fill_byte);
void launch_empty_kernel();

}  // namespace kbench
