// expect: wrong inconsistent
// Corrupts one element on every 40th call, to simulate a race condition.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  static int call_count = 0;
  compute_softmax(x, y, n);
  if (++call_count % 40 == 0) set_element(y, 0, 7);
}
