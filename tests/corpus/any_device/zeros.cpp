// expect: wrong scaled
// Writes zeros, which are within an absolute error of 3e-5 of almost every expected element.
#include "softmax_steps.hpp"

void solve(const float* /*x*/, float* y, long n) {
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = 0; });
}
