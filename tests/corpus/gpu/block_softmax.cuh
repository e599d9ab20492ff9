// A single-block softmax kernel, for variants that test host-side behavior.
#pragma once

#include <math.h>

constexpr int kThreads = 1024;

// `OmitLastBarrier` removes the barrier before the result is read, which creates a data race.
template <bool OmitLastBarrier, class ReduceOp>
__device__ float reduce_block(float value, ReduceOp reduce_op) {
  __shared__ float values[kThreads];
  values[threadIdx.x] = value;
  for (int stride = kThreads / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x < stride)
      values[threadIdx.x] = reduce_op(values[threadIdx.x], values[threadIdx.x + stride]);
  }
  if (!OmitLastBarrier) __syncthreads();
  return values[0];
}

template <bool OmitLastBarrier = false>
__global__ void block_softmax(const float* x, float* y, long n) {
  float max_value = -INFINITY, sum = 0;
  for (long i = threadIdx.x; i < n; i += kThreads) max_value = fmaxf(max_value, x[i]);
  max_value = reduce_block<false>(max_value, [](float a, float b) { return fmaxf(a, b); });
  for (long i = threadIdx.x; i < n; i += kThreads) sum += __expf(x[i] - max_value);
  sum = reduce_block<OmitLastBarrier>(sum, [](float a, float b) { return a + b; });
  for (long i = threadIdx.x; i < n; i += kThreads) y[i] = __expf(x[i] - max_value) / sum;
}
