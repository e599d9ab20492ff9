// expect: wrong non-finite
// Sets one of a million output elements to NaN.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  compute_softmax(x, y, n);
  if (n > 777'777) set_element(y, 777'777, NAN);
}
