// expect: pass
// Follows LeetGPU's conventions: C++ linkage, the nonexistent solve.h, and a device
// synchronization.
#include "block_softmax.cuh"
#include "solve.h"

void solve(const float* input, float* output, int N) {
  block_softmax<<<1, kThreads>>>(input, output, N);
  cudaDeviceSynchronize();
}
