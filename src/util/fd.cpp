#include "util/fd.hpp"

#include <fcntl.h>

#include <array>

namespace kbench {

Pipe make_pipe() {
  std::array<int, 2> fds{};
  check_syscall(pipe2(fds.data(), O_CLOEXEC), "pipe");
  return {Fd(fds[0]), Fd(fds[1])};
}

bool write_all(int fd, std::string_view data, std::optional<off_t> offset) {
  while (!data.empty()) {
    const ssize_t written_bytes = offset ? pwrite(fd, data.data(), data.size(), *offset)
                                         : write(fd, data.data(), data.size());
    if (written_bytes <= 0) return false;
    data.remove_prefix(written_bytes);
    if (offset) *offset += written_bytes;
  }
  return true;
}

}  // namespace kbench
