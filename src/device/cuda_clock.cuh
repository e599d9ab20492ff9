// Reads the GPU's global nanosecond timer.
#pragma once

namespace kbench {

__device__ inline unsigned long long read_global_timer_ns() {
  unsigned long long time_ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
  return time_ns;
}

}  // namespace kbench
