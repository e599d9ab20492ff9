#include "device/host_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <fstream>

#include "util/files.hpp"

namespace kbench {

SharedMemory allocate_shareable_host_memory(std::size_t size_bytes) {
  Fd fd(check_syscall(memfd_create("kbench", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create"));
  check_syscall(ftruncate(fd.get(), static_cast<off_t>(size_bytes)), "ftruncate");
  // The size is sealed because the judge would get SIGBUS if a worker truncated the file.
  check_syscall(fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), "fcntl");
  std::shared_ptr<std::byte> data = map_host_memory(fd, size_bytes);
  return {std::move(data), size_bytes, std::move(fd)};
}

std::shared_ptr<std::byte> map_host_memory(const Fd& fd, std::size_t size_bytes) {
  // MAP_POPULATE keeps page faults out of timed calls.
  void* data =
      mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd.get(), 0);
  check_syscall(data == MAP_FAILED ? -1 : 0, "mmap");  // NOLINT(performance-no-int-to-ptr)
  return {static_cast<std::byte*>(data), [=](std::byte* address) { munmap(address, size_bytes); }};
}

std::size_t get_private_host_bytes() {
  std::size_t total_pages = 0;
  std::size_t resident_pages = 0;
  std::size_t shared_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages >> shared_pages;
  return (resident_pages - shared_pages) * getpagesize();
}

}  // namespace kbench
