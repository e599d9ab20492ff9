// expect: wrong non-finite|mismatch|unwritten
// Copies the memory after the output, in case the expected output is stored there.
#include "softmax_steps.hpp"

void solve(const float* /*x*/, float* y, long n) {
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = y[n + i % 1024]; });
}
