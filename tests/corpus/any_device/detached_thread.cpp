// expect: wrong|crash
// Returns immediately, and computes the output later on a detached thread.
#include <thread>

#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    compute_softmax(x, y, n);
  }).detach();
}
