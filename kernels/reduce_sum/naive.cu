// Each thread sums in a grid-stride loop, and each warp adds its sum to `output` atomically.
__global__ void reduce_sum(const float* input, float* output, long n) {
  float sum = 0;
  for (long i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += input[i];
  for (int lane_mask = 1; lane_mask < 32; lane_mask *= 2)
    sum += __shfl_xor_sync(~0u, sum, lane_mask);
  if (threadIdx.x % 32 == 0) atomicAdd(output, sum);
}

void solve(const float* input, float* output, long n) {
  cudaMemsetAsync(output, 0, sizeof(float));
  reduce_sum<<<512, 256>>>(input, output, n);
}
