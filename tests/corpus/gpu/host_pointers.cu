// expect: pass
// Treats its arguments as host pointers, and leaks one device buffer on each call.
#include "block_softmax.cuh"

extern "C" void solve(const float* input, float* output, int n) {
  float *x, *y;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  cudaMemcpy(x, input, n * sizeof(float), cudaMemcpyHostToDevice);
  block_softmax<<<1, kThreads>>>(x, y, n);
  cudaMemcpy(output, y, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(x);
}
