#include <cstdint>
#include <cstdio>
#include <future>

#include "device/cuda_clock.cuh"
#include "device/cuda_support.hpp"
#include "device/host_memory.hpp"
#include "device/nvml.hpp"
#include "device/tensor_ops.hpp"
#include "util/clock.hpp"

namespace kbench {
namespace {

constexpr unsigned long long kSpinNs = 2'000'000;
constexpr int kStableSampleCount = 5;
constexpr double kClockRelativeTolerance = 0.005;
constexpr double kMaxWarmUpS = 1;

__global__ void measure_clock(double* cycles_per_ns) {
  const unsigned long long start_ns = read_global_timer_ns();
  const long long start_cycles = clock64();
  unsigned long long elapsed_ns = 0;
  while (elapsed_ns < kSpinNs) elapsed_ns = read_global_timer_ns() - start_ns;
  *cycles_per_ns = static_cast<double>(clock64() - start_cycles) / elapsed_ns;
}

std::string format_uuid(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(uuid.bytes[i]));
    text += (i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "") + std::string(digits);
  }
  return text;
}

std::string format_cuda_version(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

class CudaDevice final : public DeviceWithTensorOps {
 public:
  explicit CudaDevice(int ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal));
    info_ = {properties.name, std::to_string(10 * properties.major + properties.minor), ordinal,
             format_uuid(properties.uuid), properties.totalGlobalMem};
    int compute_mode = 0, is_mps_enabled = 0;
    check_cuda(cudaDeviceGetAttribute(&compute_mode, cudaDevAttrComputeMode, ordinal));
    check_cuda(cudaDeviceGetAttribute(&is_mps_enabled, cudaDevAttrMpsEnabled, ordinal));
    info_.allows_multiple_processes = compute_mode == cudaComputeModeDefault || is_mps_enabled != 0;
    nvml_ = std::async(std::launch::async, [uuid = info_.uuid] { return Nvml(uuid); });
  }

  const DeviceInfo& get_info() const override { return info_; }

  std::vector<std::pair<std::string, std::string>> get_versions() override {
    int runtime_version = 0;
    check_cuda(cudaRuntimeGetVersion(&runtime_version));
    return {{"driver", nvml_.get().get_driver_version()},
            {"cuda", format_cuda_version(runtime_version)}};
  }

  std::size_t get_free_bytes() override {
    initialize_context();
    std::size_t available_bytes = 0, total_bytes = 0;
    check_cuda(cudaMemGetInfo(&available_bytes, &total_bytes));
    return available_bytes;
  }

  DeviceStatus get_status() override { return nvml_.get().get_status(); }

  void warm_up() override {
    const Array<double> device_rate = make_array<double>(1);
    const Stopwatch timer;
    double reference_rate = 0;
    for (int stable_count = 0;
         stable_count < kStableSampleCount && timer.get_elapsed_s() < kMaxWarmUpS; ++stable_count) {
      measure_clock<<<1, 1>>>(device_rate.get());
      double rate = 0;
      copy(&rate, device_rate.get(), sizeof rate);
      if (std::fabs(rate - reference_rate) <= kClockRelativeTolerance * rate) continue;
      reference_rate = rate;
      stable_count = 0;
    }
  }

  std::shared_ptr<std::byte> allocate(std::size_t size_bytes) override {
    initialize_context();
    return allocate_device_memory(size_bytes);
  }

  SharedMemory allocate_shareable(std::size_t size_bytes) override {
    initialize_context();
    return allocate_shareable_device_memory(size_bytes);
  }

  SharedMemory allocate_shareable_on_host(std::size_t size_bytes) override {
    SharedMemory memory = allocate_shareable_host_memory(size_bytes);
    check_cuda(cudaHostRegister(memory.data.get(), size_bytes, cudaHostRegisterDefault));
    memory.data = {memory.data.get(),
                   [mapping = memory.data](void* data) { cudaHostUnregister(data); }};
    return memory;
  }

  void copy(void* destination, const void* source, std::size_t size_bytes) override {
    check_cuda(cudaMemcpy(destination, source, size_bytes, cudaMemcpyDefault));
  }

  // A kernel that failed to launch would report no mismatch, so a launch error must throw.
  ComparisonStats verify_tensor(const StagedTensor& tensor) override {
    const ComparisonStats stats = DeviceWithTensorOps::verify_tensor(tensor);
    check_cuda(cudaGetLastError());
    return stats;
  }

  void synchronize() override {
    check_cuda(cudaDeviceSynchronize());
    check_cuda(cudaGetLastError());
  }

 private:
  void initialize_context() {
    if (std::exchange(is_context_initialized_, true)) return;
    check_cuda(cudaSetDevice(info_.ordinal));
    // By default, the pool behind make_array() releases its memory at every synchronization.
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaDeviceGetDefaultMemPool(&pool, info_.ordinal));
    std::uint64_t release_threshold_bytes = info_.memory_bytes / 16;
    check_cuda(
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &release_threshold_bytes));
  }

  DeviceInfo info_;
  std::shared_future<Nvml> nvml_;
  bool is_context_initialized_ = false;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int ordinal) {
  require_driver();
  return std::make_unique<CudaDevice>(ordinal);
}

}  // namespace kbench
