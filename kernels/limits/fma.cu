// Compute limit probe: executes a case's `flops` as f32 FMAs on every SM, with no memory traffic.
#include "common/launch.cuh"

constexpr int kThreads = 1024;
constexpr int kAccumulatorCount = 8;  // Independent accumulators hide the FMA latency.
constexpr int kUnroll = 16;

static __global__ void __launch_bounds__(kThreads)
    fma_kernel(float* output, long iteration_count, float factor) {
  float accumulators[kAccumulatorCount];
#pragma unroll
  for (int i = 0; i < kAccumulatorCount; ++i) accumulators[i] = threadIdx.x + i;
  for (long iteration = 0; iteration < iteration_count; ++iteration) {
#pragma unroll
    for (int i = 0; i < kAccumulatorCount * kUnroll; ++i)
      accumulators[i % kAccumulatorCount] = fmaf(accumulators[i % kAccumulatorCount], factor, 1);
  }
  float sum = 0;
#pragma unroll
  for (const float accumulator : accumulators) sum += accumulator;
  if (sum == -1) *output = sum;  // Never true; prevents dead code elimination.
}

void solve(void* /*input*/, float* output, long /*read_bytes*/, long /*written_bytes*/,
           long flops) {
  const int block_count = kernels::get_sm_count();
  fma_kernel<<<block_count, kThreads>>>(
      output, flops / (2L * kAccumulatorCount * kUnroll * kThreads * block_count), 0.999f);
}
