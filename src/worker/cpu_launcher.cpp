#include <malloc.h>
#include <omp.h>
#include <sched.h>

#include <cstring>

#include "device/host_memory.hpp"
#include "util/clock.hpp"
#include "worker/launcher.hpp"

namespace kbench {
namespace {

constexpr std::size_t kCacheLineBytes = 64;

// Evicting the tensors' cache lines is much faster than reading a buffer of twice the size of a
// server's last-level cache.
#ifdef __x86_64__
__attribute__((target("clflushopt"))) void evict_cache_line(std::byte* line) {
  __builtin_ia32_clflushopt(line);
}
#else
void evict_cache_line(std::byte* line) { asm volatile("dc civac, %0" : : "r"(line) : "memory"); }
#endif

void load_cache_line(std::byte* line) {
  [[maybe_unused]] const std::byte value = *static_cast<volatile std::byte*>(line);
}

// Pins the calling thread to the CPU at index `rank` among `allowed_cpus`, counting from `cpu`.
void pin_thread(const cpu_set_t& allowed_cpus, int cpu, int rank) {
  while (!CPU_ISSET(cpu, &allowed_cpus) || rank-- > 0) cpu = (cpu + 1) % CPU_SETSIZE;
  cpu_set_t target_cpu{};
  CPU_SET(cpu, &target_cpu);
  sched_setaffinity(0, sizeof target_cpu, &target_cpu);
}

// Loads `tensors` into the cache if `is_hot`, and else evicts them. This also wakes the OpenMP
// threads that the variant will use and pins each to a different CPU, since two threads on one CPU
// would spin-wait for milliseconds. The calling thread's affinity is restored, because threads that
// the variant starts inherit it.
void prepare_cache(const std::vector<ByteSpan>& tensors, bool is_hot) {
  cpu_set_t allowed_cpus{};
  sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
  // Starting at CPU 0 would put concurrent runs with few threads on the same CPUs.
  const int first_cpu = sched_getcpu();
#pragma omp parallel
  {
    pin_thread(allowed_cpus, first_cpu, omp_get_thread_num());
    for (const ByteSpan tensor : tensors) {
#pragma omp for
      for (std::size_t offset = 0; offset < tensor.size(); offset += kCacheLineBytes) {
        (is_hot ? load_cache_line : evict_cache_line)(&tensor[offset]);
      }
    }
  }
  sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

// glibc fills each new allocation with the complement of the M_PERTURB byte.
void set_malloc_fill(ScratchFill fill) {
  const int fill_byte = get_fill_byte(fill);
  mallopt(M_PERTURB, fill == ScratchFill::none ? 0 : fill_byte ^ 0xff);
}

class CpuLauncher final : public Launcher {
 public:
  std::shared_ptr<std::byte> map_shared_memory(const Fd& fd, std::size_t size_bytes) override {
    return map_host_memory(fd, size_bytes);
  }

  std::shared_ptr<std::byte> allocate(std::size_t size_bytes) override {
    return allocate_shareable_host_memory(size_bytes).data;
  }

  void copy(void* destination, const void* source, std::size_t size_bytes) override {
    std::memcpy(destination, source, size_bytes);
  }

  void run_untimed(const std::function<void()>& action) override {
    set_malloc_fill(ScratchFill::poison);
    action();
    set_malloc_fill(ScratchFill::none);
  }

  Measurement launch(const std::function<void()>& call, const std::vector<ByteSpan>& tensors,
                     const LaunchOptions& options) override {
    prepare_cache(tensors, options.hot_cache);
    set_malloc_fill(options.scratch_fill);
    Measurement measurement;
    const Stopwatch timer;
    call();
    measurement.events_us = measurement.span_us = measurement.wall_us = timer.get_elapsed_us();
    set_malloc_fill(ScratchFill::none);
    measurement.allocated_bytes = get_private_host_bytes();
    return measurement;
  }
};

}  // namespace

std::unique_ptr<Launcher> open_cpu_launcher() { return std::make_unique<CpuLauncher>(); }

}  // namespace kbench
