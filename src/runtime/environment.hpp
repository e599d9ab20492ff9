// The device that a run uses, and the properties of the machine that its report records.
#pragma once

#include "device/device.hpp"
#include "result/report.hpp"

namespace kbench {

struct DeviceSelection {
  std::unique_ptr<Device> device;
  std::string no_gpu_reason;  // The reason why `device` is the CPU. It is empty for a GPU.
};

// `device_name` is "auto", "cpu", "cuda" or "cuda:N". Only "auto" falls back to the CPU.
DeviceSelection select_device(const std::string& device_name);

// Throws MachineError if kbench cannot run variants on `device`.
void require_supported_device(const DeviceInfo& device);

Labels describe_environment(Device& device);

}  // namespace kbench
