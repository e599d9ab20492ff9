// expect: wrong out-of-bounds
// Writes y[n].
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  normalize_with_max(x, y, n, reduce_max(x, n), n + 1);
}
