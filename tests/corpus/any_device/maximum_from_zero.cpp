// expect: wrong non-finite
// Initializes the maximum to 0, so the sum underflows if all inputs are large and negative.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  normalize_with_max(x, y, n, reduce_max(x, n, 0), n);
}
