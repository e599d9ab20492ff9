// expect: wrong out-of-bounds
// Reads x[n]. fmaxf ignores NaN, so NaN padding alone would not detect the read.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  normalize_with_max(x, y, n, reduce_max(x, n + 1), n);
}
