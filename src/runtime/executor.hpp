#pragma once

#include "device/device.hpp"
#include "worker/protocol.hpp"

namespace kbench {

// Runs calls of a loaded variant. It is implemented by Worker, and in-process by the unit tests.
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual bool is_on_gpu() const = 0;
  // Whether launch() needs its tensors in host memory.
  [[nodiscard]] virtual bool uses_host_memory() const = 0;
  // The CUDA libraries that were loaded at the last setup.
  [[nodiscard]] virtual Strings get_libraries() const = 0;
  // Throws Failure if the variant crashes, hangs or exits.
  virtual Measurement launch(const Call& call, const SharedMemory& memory,
                             const LaunchOptions& options) = 0;
  // Frees all memory that the variant allocated. The next launch starts it again.
  virtual void stop() = 0;
};

}  // namespace kbench
