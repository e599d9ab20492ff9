#include "batch/shared_counter.hpp"

#include <sys/mman.h>

#include "util/fd.hpp"

namespace kbench {

SharedCounter make_shared_counter() {
  using Counter = std::atomic<unsigned>;
  void* page =
      mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check_syscall(page == MAP_FAILED ? -1 : 0, "mmap");
  return {new (page) Counter(0), [](Counter* counter) { munmap(counter, sizeof(Counter)); }};
}

}  // namespace kbench
