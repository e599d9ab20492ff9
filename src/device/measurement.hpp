// The options and the measurements of one launch.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace kbench {

// The initial contents of the memory that a variant allocates.
enum class ScratchFill { none, poison, zeros };

// Repeated, this byte is a huge finite f32 or bf16 value, which fmaxf does not discard, and an f16
// NaN.
inline constexpr int kScratchPoisonByte = 0x7f;

constexpr int get_fill_byte(ScratchFill fill) {
  return fill == ScratchFill::poison ? kScratchPoisonByte : 0;
}

struct LaunchOptions {
  bool hot_cache = false;
  double block_timeout_us = 0;  // The timeout of the blocking kernel.
  ScratchFill scratch_fill = ScratchFill::none;
  bool list_kernels = false;
};

inline constexpr std::size_t kMaxListedKernels = 32;

struct KernelInfo {
  std::string name;
  std::array<int, 3> grid{}, block{};
  int registers = 0;
  int shared_bytes = 0;
  int local_bytes = 0;  // Per thread, for register spills and stack arrays.
  int launches = 0;
};

struct Measurement {
  double events_us = 0;  // The time between the CUDA events, minus their overhead.
  double span_us = 0;    // From the first operation's start to the last one's end.
  double wall_us = 0;
  double round_trip_us = 0;  // From request to reply, measured by the judge.
  int operation_count = 0;
  // The blocking kernel did not time out, and all operations ran on the events' stream.
  bool is_event_time_valid = true;
  bool has_stray_work = false;      // An operation ran on the device outside the call.
  std::string launch_error;         // A CUDA error that the variant did not check.
  std::size_t allocated_bytes = 0;  // The worker's device allocations and private host memory.
  std::vector<KernelInfo> kernels;
  // Whether any kernel is not from a framework or a CUDA library. It is set with `kernels`.
  bool has_custom_kernel = false;
};

}  // namespace kbench
