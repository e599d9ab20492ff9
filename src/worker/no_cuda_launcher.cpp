// Replaces the CUDA launcher when kbench is built without the CUDA Toolkit.
#include "util/error.hpp"
#include "worker/launcher.hpp"

namespace kbench {

std::unique_ptr<Launcher> open_cuda_launcher(int /*ordinal*/, bool /*is_under_tool*/) {
  throw MachineError("this worker was built without CUDA");
}

}  // namespace kbench
