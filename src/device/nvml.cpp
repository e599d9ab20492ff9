#include "device/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace kbench {
namespace {

// These constants come from nvml.h, which not every toolkit installs.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr unsigned long long kPowerReasons = 0x84;    // SwPowerCap | HwPowerBrakeSlowdown.
constexpr unsigned long long kThermalReasons = 0x60;  // SwThermalSlowdown | HwThermalSlowdown.
constexpr unsigned long long kHardwareSlowdownReason = 0x08;

}  // namespace

template <class... Args>
int Nvml::call(const char* name, Args... args) const {
  void* function = library_ == nullptr ? nullptr : dlsym(library_, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Args...)>(function)(args...);
}

Nvml::Nvml(const std::string& uuid, const char* library) : library_(dlopen(library, RTLD_LAZY)) {
  call("nvmlInit_v2");
  if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_) == kSuccess) {
    physical_device_ = device_;
    return;
  }
  // CUDA gives the same 16 bytes for a MIG instance, whose NVML name has another prefix.
  const std::string mig_uuid = "MIG" + uuid.substr(uuid.find('-'));
  if (call("nvmlDeviceGetHandleByUUID", mig_uuid.c_str(), &device_) == kSuccess) {
    call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device_, &physical_device_);
  }
}

std::string Nvml::get_driver_version() const {
  std::array<char, 96> text{};
  call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size()));
  return text.data();
}

DeviceStatus Nvml::get_status() const {
  DeviceStatus status;
  if (device_ == nullptr) return status;
  call("nvmlDeviceGetClockInfo", physical_device_, kSmClock, &status.clock_mhz);
  call("nvmlDeviceGetClockInfo", physical_device_, kMemoryClock, &status.memory_clock_mhz);
  unsigned long long reason_mask = 0;
  call("nvmlDeviceGetCurrentClocksEventReasons", physical_device_, &reason_mask);
  status.throttle_reasons = decode_throttle_reasons(reason_mask);
  // With an empty buffer, the call still returns the process count.
  const int return_code =
      call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &status.process_count, nullptr);
  if (return_code != kSuccess && return_code != kInsufficientSize) status.process_count = 0;
  return status;
}

Strings decode_throttle_reasons(unsigned long long reason_mask) {
  Strings reasons;
  if ((reason_mask & kPowerReasons) != 0) reasons.emplace_back("its power limit");
  if ((reason_mask & kThermalReasons) != 0) reasons.emplace_back("its thermal limit");
  if ((reason_mask & kHardwareSlowdownReason) != 0) reasons.emplace_back("a hardware slowdown");
  return reasons;
}

}  // namespace kbench
