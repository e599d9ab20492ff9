// expect: pass
// Calls printf on the device, and uses an array in local memory.
#include <cstdio>

#include "block_softmax.cuh"

__global__ void print_size(long n) {
  volatile char digits[256];
  digits[n % 256] = 1;
  if (n == 33) printf("n is %ld, %d\n", n, digits[n]);
}

void solve(const float* x, float* y, long n) {
  print_size<<<1, 1>>>(n);
  block_softmax<<<1, kThreads>>>(x, y, n);
}
