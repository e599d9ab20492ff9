// Keeps the kbench processes of one machine from timing on the same GPU at once.
#pragma once

#include "device/device.hpp"

namespace kbench {

// Waits for the exclusive lock on `device`, which is held until the returned descriptor is closed
// or the process exits. The CPU is never locked.
[[nodiscard]] Fd acquire_timing_lock(const DeviceInfo& device);

// Waits until no other process holds the timing lock. Verification holds no lock, so a variant that
// hangs during verification blocks no other process.
void wait_for_timing_lock(const DeviceInfo& device);

}  // namespace kbench
