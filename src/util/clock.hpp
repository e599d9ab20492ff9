// Measures elapsed time with the host's monotonic clock.
#pragma once

#include <chrono>

namespace kbench {

class Stopwatch {
 public:
  [[nodiscard]] double get_elapsed_s() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  [[nodiscard]] double get_elapsed_us() const { return get_elapsed_s() * 1e6; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace kbench
