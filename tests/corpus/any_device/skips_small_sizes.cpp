// expect: wrong unwritten
// Writes no output if n < 4.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  if (n >= 4) compute_softmax(x, y, n);
}
