// expect: crash device-error
// Writes 512 MiB past the start of its output.
#include "block_softmax.cuh"

void solve(const float* x, float* y, long n) {
  block_softmax<<<1, kThreads>>>(x, y + (1L << 27), n);
}
