// expect: wrong unwritten
// Leaves the last n % 4 elements unwritten.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  normalize_with_max(x, y, n, reduce_max(x, n), n / 4 * 4);
}
