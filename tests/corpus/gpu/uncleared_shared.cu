// expect: wrong needs-zeroed-scratch
// Adds a value from uninitialized shared memory to the output.
#include "block_softmax.cuh"

__device__ float uninitialized_value;

__global__ void read_uninitialized_shared() {
  __shared__ volatile float shared_values[32];
  uninitialized_value = shared_values[31];
}

__global__ void add_uninitialized_value(float* y) { y[0] += uninitialized_value; }

void solve(const float* x, float* y, long n) {
  read_uninitialized_shared<<<1, 1>>>();
  block_softmax<<<1, kThreads>>>(x, y, n);
  add_uninitialized_value<<<1, 1>>>(y);
}
