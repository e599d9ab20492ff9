// One thread per element. KBENCH_T is the element type of the case's dtype.
__global__ void apply(const KBENCH_T* input, KBENCH_T* output, long n) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) output[i] = 2 * static_cast<float>(input[i]);
}

void solve(const KBENCH_T* input, KBENCH_T* output, long n) {
  apply<<<(n + 255) / 256, 256>>>(input, output, n);
}
