// expect: wrong precision
// Rounds the output to f16 precision.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  compute_softmax(x, y, n);
  round_to_precision<kbench::f16>(y, n);
}
