// Queries clock rates, throttle reasons and the process count through NVML. It changes no setting.
#pragma once

#include "device/device.hpp"

namespace kbench {

// If `library` cannot be loaded, every query returns an empty result.
class Nvml {
 public:
  explicit Nvml(const std::string& uuid, const char* library = "libnvidia-ml.so.1");

  [[nodiscard]] std::string get_driver_version() const;
  [[nodiscard]] DeviceStatus get_status() const;

 private:
  template <class... Args>
  int call(const char* name, Args... args) const;

  void* library_;
  void* device_ = nullptr;
  // Differs from `device_` for a MIG instance, whose clocks are those of its parent GPU.
  void* physical_device_ = nullptr;
};

// Returns the names of the bits in `reason_mask`, a mask of NVML's clock event reasons, that slow a
// busy GPU.
Strings decode_throttle_reasons(unsigned long long reason_mask);

}  // namespace kbench
