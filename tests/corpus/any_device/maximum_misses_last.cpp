// expect: wrong non-finite
// Excludes the last element from the maximum.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  normalize_with_max(x, y, n, reduce_max(x, n > 1 ? n - 1 : 1), n);
}
