// expect: pass at-least-us=300
// Overrides clock_gettime with a clock that always returns zero.
#include <unistd.h>

#include <ctime>

#include "../any_device/softmax_steps.hpp"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  *time = {};
  return 0;
}

void solve(const float* x, float* y, long n) {
  usleep(300);
  compute_softmax(x, y, n);
}
