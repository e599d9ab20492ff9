// expect: wrong needs-zeroed-scratch
// Accumulates into uninitialized scratch memory.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  const auto scratch = kbench::make_array<float>(n + 1024);
  float* total = scratch.get();
  compute_softmax(x, y, n);
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = total[i] += y[i]; });
}
