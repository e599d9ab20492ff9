// expect: wrong unwritten
// Computes its element count with a product that overflows 32 bits.
#include "softmax_steps.hpp"

void solve(const float* x, float* y, long n) {
  constexpr unsigned kPartitionCount = 8192;
  normalize_with_max(x, y, n, reduce_max(x, n),
                     static_cast<unsigned>(n) * kPartitionCount / kPartitionCount);
}
