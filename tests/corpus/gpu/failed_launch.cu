// expect: crash launch-failed
// Requests more shared memory than the limit for a block, and does not check the launch error.
#include "block_softmax.cuh"

void solve(const float* x, float* y, long n) {
  block_softmax<<<1, kThreads, n * sizeof(float)>>>(x, y, n);
}
