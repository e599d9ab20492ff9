// Reduce-then-scan in two launches, with one warp per chunk: the first sums each chunk, and the
// second scans each chunk from the sum of the preceding chunks. The input is read twice.
constexpr int kMaxWarps = 4096;

__device__ float chunk_sums[kMaxWarps];

__device__ float warp_reduce_sum(float value) {
  for (int offset = 1; offset < 32; offset *= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

__global__ void sum_chunks(const float* input, long n, long chunk_size) {
  float sum = 0;
  const long end = min(n, (blockIdx.x + 1) * chunk_size);
  for (long i = blockIdx.x * chunk_size + threadIdx.x; i < end; i += 32) sum += input[i];
  sum = warp_reduce_sum(sum);
  if (threadIdx.x == 0) chunk_sums[blockIdx.x] = sum;
}

__global__ void scan_chunks(const float* input, float* output, long n, long chunk_size) {
  float prefix = 0;
  for (int i = threadIdx.x; i < blockIdx.x; i += 32) prefix += chunk_sums[i];
  prefix = warp_reduce_sum(prefix);
  for (long i = blockIdx.x * chunk_size + threadIdx.x; i < (blockIdx.x + 1) * chunk_size; i += 32) {
    float sum = i < n ? input[i] : 0;
    for (int offset = 1; offset < 32; offset *= 2) {
      const float lower_sum = __shfl_up_sync(~0u, sum, offset);
      if (threadIdx.x >= offset) sum += lower_sum;
    }
    if (i < n) output[i] = prefix + sum;
    prefix += __shfl_sync(~0u, sum, 31);
  }
}

void solve(const float* input, float* output, long n) {
  const long chunk_size = (n / kMaxWarps / 32 + 1) * 32;
  const int warp_count = (n + chunk_size - 1) / chunk_size;
  sum_chunks<<<warp_count, 32>>>(input, n, chunk_size);
  scan_chunks<<<warp_count, 32>>>(input, output, n, chunk_size);
}
