#pragma once

#include <algorithm>

#include "device/device.hpp"

namespace kbench {

// GPU clock range, throttle reasons and count of other processes, polled during sampling.
struct DeviceTelemetry {
  int min_clock_mhz = 0, max_clock_mhz = 0, memory_clock_mhz = 0;
  Strings throttle_reasons;
  int other_process_count = 0;

  // `kbench_process_count` of the processes in `status` belong to this run.
  void add(const DeviceStatus& status, int kbench_process_count) {
    min_clock_mhz =
        min_clock_mhz == 0 ? status.clock_mhz : std::min(min_clock_mhz, status.clock_mhz);
    max_clock_mhz = std::max(max_clock_mhz, status.clock_mhz);
    memory_clock_mhz = status.memory_clock_mhz;
    other_process_count =
        std::max(other_process_count, status.process_count - kbench_process_count);
    if (!status.throttle_reasons.empty()) throttle_reasons = status.throttle_reasons;
  }
};

}  // namespace kbench
