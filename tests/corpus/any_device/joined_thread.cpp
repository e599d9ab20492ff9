// expect: pass at-least-us=300
// Does work on another host thread, and joins that thread.
#include <thread>

#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  std::thread([] { spin_300_us(); }).join();
  compute_softmax(x, y, n);
}
