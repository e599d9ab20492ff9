#include "engine/memory_budget.hpp"

#include <algorithm>

#include "util/error.hpp"
#include "util/resources.hpp"

namespace kbench {
namespace {

// A CUDA context, the buffer that flushes L2, and CUPTI's buffers.
constexpr double kGpuWorkerBytes = 0.75 * (1 << 30);
// The workspace that a library may reasonably keep between calls.
constexpr double kMinMemoryBudgetBytes = 1 << 30;

MemoryFootprint compute_max_footprint(const std::vector<Trial>& trials) {
  MemoryFootprint max_footprint{};
  for (const Trial& trial : trials) {
    max_footprint = std::ranges::max(max_footprint, compute_footprint(trial), {},
                                     &MemoryFootprint::device_bytes);
  }
  return max_footprint;
}

}  // namespace

void require_memory(Device& device, const PendingCase& pending) {
  const Case& timed_case = pending.get_timed_case();
  const auto require_bytes = [&](double bytes, std::size_t free_bytes,
                                 const std::string& location) {
    if (bytes <= static_cast<double>(free_bytes)) return;
    throw MachineError(
        "{} {} needs {:.0f} bytes ({}) on {}, with the expected outputs; {} bytes ({}) are free",
        timed_case.problem->name, timed_case.get_label(), bytes, format_bytes(bytes), location,
        free_bytes, format_bytes(static_cast<double>(free_bytes)));
  };
  const MemoryFootprint required = compute_max_footprint(pending.trials);
  const std::vector<Worker*> workers = pending.list_workers();
  const auto gpu_worker_count = std::ranges::count_if(workers, &Worker::is_on_gpu);
  // A worker that is still starting has not allocated its memory yet.
  require_bytes(required.device_bytes + (gpu_worker_count > 0 ? kGpuWorkerBytes : 0),
                device.get_free_bytes(), device.get_info().name);
  if (device.get_info().is_gpu() && gpu_worker_count < std::ssize(workers)) {
    require_bytes(required.shared_bytes, get_free_host_bytes(), "the host");
  }
}

std::size_t get_min_memory_budget_bytes(const PendingCase& pending) {
  return static_cast<std::size_t>(
      std::max(kMinMemoryBudgetBytes, 4 * compute_max_footprint(pending.trials).shared_bytes));
}

std::size_t get_free_bytes(Device& device) {
  return std::min(device.get_free_bytes(), get_free_host_bytes());
}

}  // namespace kbench
