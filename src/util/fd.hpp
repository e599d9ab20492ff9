// File descriptors: an RAII wrapper, pipes and complete writes.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

namespace kbench {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Returns `result`, the return value of a system call. If it is negative, throws std::system_error
// with errno and `context`.
template <class T>
T check_syscall(T result, const char* context) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), context);
  return result;
}

struct Pipe {
  Fd read_end, write_end;
};

// Both ends are close-on-exec. Throws std::system_error on failure.
Pipe make_pipe();

// Writes all of `data` to `fd`, at `offset` if one is given and else at the file position. Returns
// false, with errno set, if a write fails or a signal interrupts it.
[[nodiscard]] bool write_all(int fd, std::string_view data, std::optional<off_t> offset = {});

}  // namespace kbench
