// Runs each device's runner in a separate process. The supervising process never calls the CUDA
// driver, so it can still end the batch when a GPU hangs.
#pragma once

#include "batch/device_runner.hpp"

namespace kbench {

struct RunnerOptions {
  std::size_t group_size = 0;  // 0 selects the largest size that fits in memory.
  double device_timeout_s = 300;
};

struct DeviceList {
  Strings names;  // One value of --device per runner.
  bool has_gpu = false;
};

// `device_flag` is "auto" or "cuda" for every visible GPU, or else a comma-separated list.
DeviceList find_devices(const std::string& device_flag, const RunnerOptions& options);

// Calls `on_poll` several times per second. An exception in one runner stops all runners, and is
// rethrown here.
void run_on_devices(const Batch& batch, EntryQueue& queue, const DeviceList& devices,
                    const RunnerOptions& options, const RecordSink& record_sink,
                    const std::function<void()>& on_poll);

}  // namespace kbench
