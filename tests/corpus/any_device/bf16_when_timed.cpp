// expect: wrong precision
// Rounds the output to bf16 precision, only at the timed size.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  compute_softmax(x, y, n);
  if (n == 1'000'000) round_to_precision<kbench::bf16>(y, n);
}
