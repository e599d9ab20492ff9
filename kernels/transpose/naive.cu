// One thread per element. The writes are coalesced, and the reads are not.
__global__ void transpose(const float* input, float* output, long rows, long cols) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < rows * cols) output[i] = input[i % rows * cols + i / rows];
}

void solve(const float* input, float* output, long rows, long cols) {
  transpose<<<(rows * cols + 255) / 256, 256>>>(input, output, rows, cols);
}
