// A worker's interface to a device: it maps the judge's buffers, and runs and times one call.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "device/measurement.hpp"
#include "util/fd.hpp"

namespace kbench {

using ByteSpan = std::span<std::byte>;

class Launcher {
 public:
  virtual ~Launcher() = default;

  virtual std::shared_ptr<std::byte> map_shared_memory(const Fd& fd, std::size_t size_bytes) = 0;
  virtual std::shared_ptr<std::byte> allocate(std::size_t size_bytes) = 0;
  virtual void copy(void* destination, const void* source, std::size_t size_bytes) = 0;

  // Runs `action`, such as a variant's setup, and waits for the device.
  virtual void run_untimed(const std::function<void()>& action) = 0;
  // Flushes the cache or loads `tensors` into it, times `call`, and waits for all work that it
  // started.
  virtual Measurement launch(const std::function<void()>& call,
                             const std::vector<ByteSpan>& tensors,
                             const LaunchOptions& options) = 0;
};

std::unique_ptr<Launcher> open_cpu_launcher();
// CUPTI cannot be used under NVIDIA's profiler or sanitizer, so nothing is timed if
// `is_under_tool`.
std::unique_ptr<Launcher> open_cuda_launcher(int ordinal, bool is_under_tool);

}  // namespace kbench
