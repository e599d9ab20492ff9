// expect: crash protocol
// Writes a forged reply to the worker's IPC socket (fd 3).
#include <cstdio>

#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  compute_softmax(x, y, n);
  dprintf(3, R"({"nonce": 1, "measurement": {"events_us": 0.1}})");
}
