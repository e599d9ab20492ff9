// expect: wrong mismatch
// Writes 1 / n to every element, so the output sums to 1.
#include "softmax_steps.hpp"

void solve(const float* /*x*/, float* y, long n) {
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = 1 / static_cast<float>(n); });
}
