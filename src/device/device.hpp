// The judge's interface to a device: memory management, and the tensor operations that prepare and
// verify a launch.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/staging.hpp"
#include "util/fd.hpp"
#include "util/text.hpp"

namespace kbench {

struct DeviceInfo {
  std::string name;
  std::string architecture;  // "90" for compute capability 9.0; empty for the CPU.
  int ordinal = -1;
  std::string uuid;
  std::size_t memory_bytes = 0;
  bool allows_multiple_processes = true;  // False in an exclusive or prohibited compute mode.

  [[nodiscard]] bool is_gpu() const { return !architecture.empty(); }
  // Returns the compute capabilities to build modules for: one for a GPU, none for the CPU.
  [[nodiscard]] Strings get_architectures() const {
    return is_gpu() ? Strings{architecture} : Strings{};
  }
};

// Memory that a worker can map through `fd`.
struct SharedMemory {
  std::shared_ptr<std::byte> data;
  std::size_t size_bytes = 0;
  Fd fd;
};

// The device state that can affect timing. A field is 0 or empty if the device does not report it.
struct DeviceStatus {
  int clock_mhz = 0;
  int memory_clock_mhz = 0;
  int process_count = 0;
  Strings throttle_reasons;
};

// Operations may be asynchronous. Only verify_tensor(), copy() and synchronize() wait for them.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& get_info() const = 0;
  // Returns the name and version of the driver and of the runtime.
  virtual std::vector<std::pair<std::string, std::string>> get_versions() = 0;
  virtual std::size_t get_free_bytes() = 0;
  virtual DeviceStatus get_status() = 0;
  // Keeps the device busy until its clock rate is stable.
  virtual void warm_up() = 0;

  virtual std::shared_ptr<std::byte> allocate(std::size_t size_bytes) = 0;
  // Allocates device memory that a worker can map.
  virtual SharedMemory allocate_shareable(std::size_t size_bytes) = 0;
  // Allocates shareable host memory, which is page-locked on a GPU so that copy() is fast.
  virtual SharedMemory allocate_shareable_on_host(std::size_t size_bytes) = 0;
  // `destination` and `source` may each be in host or device memory.
  virtual void copy(void* destination, const void* source, std::size_t size_bytes) = 0;

  virtual void fill_random(View tensor, const RandomFillParams& params) = 0;
  // Stores `factor` times each element of `source` in `destination`, converting its type.
  virtual void convert(View destination, View source, double factor = 1) = 0;
  // Writes the guard bands and the initial or poison values of `staged`.
  virtual void stage_tensor(const StagedTensor& staged) = 0;
  // Compares `staged` and its guard bands with their expected contents.
  virtual ComparisonStats verify_tensor(const StagedTensor& staged) = 0;
  // Waits until the device is idle, so that a worker can use it.
  virtual void synchronize() = 0;
};

std::unique_ptr<Device> open_cpu_device();
// Returns quickly, since the CUDA context is created on first use. Throws MachineError with the
// reason if GPU `ordinal` is unavailable.
std::unique_ptr<Device> open_cuda_device(int ordinal);

}  // namespace kbench
