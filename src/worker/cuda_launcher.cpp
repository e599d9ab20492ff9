#include <cuda_profiler_api.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <deque>
#include <random>

#include "device/cuda_kernels.hpp"
#include "device/cuda_support.hpp"
#include "device/host_memory.hpp"
#include "util/clock.hpp"
#include "worker/cuda_allocations.hpp"
#include "worker/cupti_trace.hpp"
#include "worker/launcher.hpp"

namespace kbench {
namespace {

// The overhead of CUDA events drifts slowly and a single sample of it is noisy, so the median of
// this many samples is used.
constexpr std::size_t kCalibrationWindow = 31;
// The period of the stalls in the driver's queue, in launches.
constexpr std::size_t kStallPeriod = 4;
constexpr std::size_t kMaxKernelNameLength = 300;

using CudaEvent = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;
using Operations = std::span<const Operation>;

CudaEvent make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

double compute_span_us(Operations operations) {
  if (operations.empty()) return 0;
  const auto start = std::ranges::min(operations, {}, &Operation::start_ns).start_ns;
  const auto end = std::ranges::max(operations, {}, &Operation::end_ns).end_ns;
  return static_cast<double>(end - start) / 1e3;
}

std::vector<KernelInfo> list_kernels(Operations operations) {
  std::vector<KernelInfo> kernels;
  for (const Operation& operation : operations) {
    if (!operation.kernel) continue;
    KernelInfo kernel = *operation.kernel;
    kernel.name = boost::core::demangle(kernel.name.c_str()).substr(0, kMaxKernelNameLength);
    const auto it = std::ranges::find_if(kernels, [&](const KernelInfo& other) {
      return other.name == kernel.name && other.grid == kernel.grid && other.block == kernel.block;
    });
    if (it != kernels.end()) {
      ++it->launches;
    } else if (kernels.size() < kMaxListedKernels) {
      kernels.push_back(kernel);
    }
  }
  return kernels;
}

// Returns the message of the last CUDA error, or "" if there is none, and clears the error.
std::string consume_launch_error() {
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? "" : cudaGetErrorString(error);
}

class CudaLauncher : public Launcher {
 public:
  std::shared_ptr<std::byte> allocate(std::size_t size_bytes) override {
    return allocate_device_memory(size_bytes);
  }

  void copy(void* destination, const void* source, std::size_t size_bytes) override {
    check_cuda(cudaMemcpy(destination, source, size_bytes, cudaMemcpyDefault));
    check_cuda(cudaDeviceSynchronize());
  }
};

// Runs calls under NVIDIA's tools. Tensors are passed through host memory, since the tools do not
// track imported device memory.
class ToolLauncher final : public CudaLauncher {
 public:
  explicit ToolLauncher(int ordinal) { check_cuda(cudaSetDevice(ordinal)); }

  std::shared_ptr<std::byte> map_shared_memory(const Fd& fd, std::size_t size_bytes) override {
    return map_host_memory(fd, size_bytes);
  }

  void run_untimed(const std::function<void()>& action) override { action(); }

  Measurement launch(const std::function<void()>& call, const std::vector<ByteSpan>& /*tensors*/,
                     const LaunchOptions& /*options*/) override {
    cudaProfilerStart();
    call();
    check_cuda(cudaDeviceSynchronize());
    cudaProfilerStop();
    return {};
  }
};

class TimingLauncher final : public CudaLauncher {
 public:
  explicit TimingLauncher(int ordinal) {
    start_trace();
    check_cuda(cudaSetDevice(ordinal));
    int l2_bytes = 0;
    check_cuda(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, ordinal));
    flush_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
    flush_buffer_ = allocate_device_memory(flush_bytes_);
    void* flags = nullptr;
    check_cuda(cudaHostAlloc(&flags, sizeof(BlockingKernelFlags), cudaHostAllocMapped));
    blocking_flags_ = {new (flags) BlockingKernelFlags{}, cudaFreeHost};
    start_ = make_event();
    stop_ = make_event();
    // Loads the helper kernels now, so that none is lazily loaded while the stream is blocked.
    launch_empty_kernel();
    time_with_blocking_kernel([] {}, {}, {.scratch_fill = ScratchFill::zeros});
    drain_trace();
  }

  std::shared_ptr<std::byte> map_shared_memory(const Fd& fd, std::size_t size_bytes) override {
    return map_device_memory(fd, size_bytes);
  }

  void copy(void* destination, const void* source, std::size_t size_bytes) override {
    CudaLauncher::copy(destination, source, size_bytes);
    drain_trace();
  }

  void run_untimed(const std::function<void()>& action) override {
    set_device_allocation_fill(ScratchFill::poison);
    set_launch_callbacks_enabled(true);
    action();
    check_cuda(cudaDeviceSynchronize());
    drain_trace();
  }

  Measurement launch(const std::function<void()>& call, const std::vector<ByteSpan>& tensors,
                     const LaunchOptions& options) override {
    // Cache lines that a variant marked as persisting would survive the L2 flush.
    cudaCtxResetPersistingL2Cache();
    consume_launch_error();
    set_device_allocation_fill(options.scratch_fill);
    const bool should_calibrate = options.block_timeout_us > 0;
    const std::size_t padding_count = should_calibrate ? launch_padding_kernels() : 0;
    const Measurement calibration =
        should_calibrate ? time_with_blocking_kernel(launch_empty_kernel, {},
                                                     {.block_timeout_us = options.block_timeout_us})
                         : Measurement{};
    const std::vector<ByteSpan> hot_tensors = options.hot_cache ? tensors : std::vector<ByteSpan>{};
    // A CUDA graph makes its launch calls only when it is captured, during setup or verification.
    set_launch_callbacks_enabled(options.list_kernels || options.scratch_fill != ScratchFill::none);
    Measurement measurement = time_with_blocking_kernel(call, hot_tensors, options);
    measurement.allocated_bytes = get_allocated_device_bytes() + get_private_host_bytes();

    // The trace starts with the helper kernels: the padding; the calibration's flush, blocking
    // kernel and empty kernel; then the flush, the hot tensors' reads, the shared memory fill and
    // the blocking kernel.
    const std::vector<Operation> trace = drain_trace();
    const std::size_t helper_count = padding_count + (should_calibrate ? 3 : 0) + 2 +
                                     hot_tensors.size() +
                                     (options.scratch_fill == ScratchFill::none ? 0 : 1);
    measurement.has_stray_work =
        trace.size() < helper_count || !is_blocking_kernel(trace[helper_count - 1]) ||
        std::ranges::any_of(
            trace, [](const Operation& operation) { return operation.end_ns == 0; });
    if (measurement.has_stray_work) return measurement;

    if (should_calibrate && calibration.is_event_time_valid)
      record_overhead(calibration.events_us - compute_span_us({&trace[padding_count + 2], 1}));
    const Operations operations = Operations(trace).subspan(helper_count);
    measurement.events_us -= get_median_overhead_us();
    measurement.span_us = compute_span_us(operations);
    measurement.operation_count = static_cast<int>(operations.size());
    measurement.is_event_time_valid &= std::ranges::all_of(
        operations,
        [&](const Operation& operation) { return operation.stream == trace[0].stream; });
    if (!options.list_kernels) return measurement;
    measurement.kernels = list_kernels(operations);
    measurement.has_custom_kernel = std::ranges::any_of(operations, [](const Operation& operation) {
      return operation.kernel && !is_framework_kernel(operation.kernel->name);
    });
    return measurement;
  }

 private:
  static bool is_blocking_kernel(const Operation& operation) {
    return operation.kernel && operation.kernel->name.contains(kBlockingKernelName);
  }

  // Launches a random number of empty kernels, and returns that number. A call with several
  // launches stalls at certain offsets in the driver's queue. Without padding, a variant could
  // start at the same offset in every sample, and so stall always or never.
  std::size_t launch_padding_kernels() {
    const std::size_t kernel_count = padding_random_() % kStallPeriod;
    for (std::size_t i = 0; i < kernel_count; ++i) launch_empty_kernel();
    return kernel_count;
  }

  // Times `call` with CUDA events, while the blocking kernel delays the stream until all launches
  // are enqueued. If `call` throws, the blocking kernel times out.
  Measurement time_with_blocking_kernel(const std::function<void()>& call,
                                        const std::vector<ByteSpan>& hot_tensors,
                                        const LaunchOptions& options) {
    launch_l2_read(flush_buffer_.get(), flush_bytes_);
    for (const ByteSpan tensor : hot_tensors) launch_l2_read(tensor.data(), tensor.size());
    if (options.scratch_fill != ScratchFill::none)
      launch_shared_memory_fill(get_fill_byte(options.scratch_fill));
    launch_blocking_kernel(blocking_flags_.get(), ++launch_id_, options.block_timeout_us);
    check_cuda(cudaEventRecord(start_.get()));
    // Work on another stream must not start while the flush is running.
    while (blocking_flags_->started != launch_id_) {
      if (const cudaError_t status = cudaStreamQuery(nullptr); status != cudaErrorNotReady) {
        check_cuda(status);
        break;
      }
    }

    Measurement measurement;
    const Stopwatch timer;
    call();
    measurement.launch_error = consume_launch_error();
    check_cuda(cudaEventRecord(stop_.get()));
    blocking_flags_->unblocked = launch_id_;
    check_cuda(cudaDeviceSynchronize());
    measurement.wall_us = timer.get_elapsed_us();

    float elapsed_ms = 0;
    check_cuda(cudaEventElapsedTime(&elapsed_ms, start_.get(), stop_.get()));
    measurement.events_us = elapsed_ms * 1e3;
    measurement.is_event_time_valid = blocking_flags_->timed_out != launch_id_;
    return measurement;
  }

  void record_overhead(double overhead_us) {
    overheads_us_.push_back(overhead_us);
    if (overheads_us_.size() > kCalibrationWindow) overheads_us_.pop_front();
  }

  [[nodiscard]] double get_median_overhead_us() const {
    std::vector<double> sorted(overheads_us_.begin(), overheads_us_.end());
    std::ranges::sort(sorted);
    return sorted.empty() ? 0 : sorted[sorted.size() / 2];
  }

  std::size_t flush_bytes_ = 0;
  std::shared_ptr<std::byte> flush_buffer_;
  std::shared_ptr<BlockingKernelFlags> blocking_flags_;
  CudaEvent start_{nullptr, cudaEventDestroy};
  CudaEvent stop_{nullptr, cudaEventDestroy};
  unsigned launch_id_ = 0;
  std::deque<double> overheads_us_;
  std::mt19937 padding_random_{std::random_device{}()};
};

}  // namespace

std::unique_ptr<Launcher> open_cuda_launcher(int ordinal, bool is_under_tool) {
  if (is_under_tool) return std::make_unique<ToolLauncher>(ordinal);
  return std::make_unique<TimingLauncher>(ordinal);
}

}  // namespace kbench
