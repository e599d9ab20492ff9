// Replaces the CUDA device when kbench is built without the CUDA Toolkit.
#include "device/device.hpp"
#include "util/error.hpp"

namespace kbench {

std::unique_ptr<Device> open_cuda_device(int /*ordinal*/) {
  throw MachineError(
      "kbench was built without CUDA; install CUDA Toolkit 13 from "
      "https://developer.nvidia.com/cuda-downloads and build it again");
}

}  // namespace kbench
