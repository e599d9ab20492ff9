#include "device/host_memory.hpp"
#include "device/tensor_ops.hpp"
#include "util/files.hpp"
#include "util/resources.hpp"

namespace kbench {
namespace {

class CpuDevice final : public DeviceWithTensorOps {
 public:
  CpuDevice() {
    omp_set_num_threads(std::min(omp_get_max_threads(), get_cpu_count()));
    info_.name = read_proc_field("/proc/cpuinfo", "model name");
    if (info_.name.empty()) info_.name = "CPU";
    info_.memory_bytes = std::stoull(read_proc_field("/proc/meminfo", "MemTotal")) << 10;
  }

  [[nodiscard]] const DeviceInfo& get_info() const override { return info_; }
  std::vector<std::pair<std::string, std::string>> get_versions() override { return {}; }
  std::size_t get_free_bytes() override { return get_free_host_bytes(); }
  DeviceStatus get_status() override { return {}; }
  void warm_up() override {}  // Verification has already kept every core busy.

  std::shared_ptr<std::byte> allocate(std::size_t size_bytes) override {
    return {static_cast<std::byte*>(backend::allocate(size_bytes)), backend::release};
  }

  SharedMemory allocate_shareable(std::size_t size_bytes) override {
    return allocate_shareable_host_memory(size_bytes);
  }
  SharedMemory allocate_shareable_on_host(std::size_t size_bytes) override {
    return allocate_shareable(size_bytes);
  }

  void copy(void* destination, const void* source, std::size_t size_bytes) override {
    memcpy(destination, source, size_bytes);
  }

  // Idle OpenMP threads spin for a while, on the cores that the worker needs.
  void synchronize() override { omp_pause_resource_all(omp_pause_soft); }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace kbench
