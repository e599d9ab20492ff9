// expect: wrong input-changed
// Overwrites one element of its input.
#include "softmax_steps.hpp"

void solve(float* x, float* y, long n) {
  compute_softmax(x, y, n);
  set_element(x, n / 2, 0);
}
