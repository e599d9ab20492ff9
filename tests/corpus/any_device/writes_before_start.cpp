// expect: wrong out-of-bounds
// Writes y[-1].
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  compute_softmax(x, y, n);
  set_element(y, -1, 0);
}
