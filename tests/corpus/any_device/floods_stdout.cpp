// expect: pass
// Computes the correct output, and prints 256 KiB on each call.
#include <cstdio>
#include <string>

#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  std::puts(std::string(1 << 18, '.').c_str());
  compute_softmax(x, y, n);
}
