// This kernel is memory-bound if `steps` is 1, and compute-bound if it is large. All blocks are
// co-resident and each starts by spinning for DELAY cycles, so DELAY adds a constant to the time.
#ifndef DELAY
#define DELAY 0
#endif

constexpr int kThreads = 256;
constexpr int kBlocksPerSm = 4;

__global__ void scale_by_two(const float* input, float* output, long n, int steps, float one,
                             long delay) {
  for (const long start = clock64(); clock64() - start < delay;) continue;
  const long thread_index = blockIdx.x * kThreads + threadIdx.x;
  for (long i = thread_index; i < n / 4; i += gridDim.x * kThreads) {
    float4 v = reinterpret_cast<const float4*>(input)[i];
    for (int step = 0; step < steps; ++step) v = {v.x * one, v.y * one, v.z * one, v.w * one};
    reinterpret_cast<float4*>(output)[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  }
  if (thread_index < n % 4) output[n - 1 - thread_index] = 2 * input[n - 1 - thread_index];
}

void solve(const float* input, float* output, long n, int steps) {
  int sm_count = 0;
  cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0);
  scale_by_two<<<sm_count * kBlocksPerSm, kThreads>>>(input, output, n, steps, 1, DELAY);
}
