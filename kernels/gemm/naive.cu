// One thread per element of c, accumulating in f32. KBENCH_T is the case's element type.
__global__ void gemm(const KBENCH_T* a, const KBENCH_T* b, KBENCH_T* c, long m, long k, long n) {
  const long index = blockIdx.x * 256L + threadIdx.x;
  if (index >= m * n) return;
  const long row = index / n, col = index % n;
  float sum = 0;
  for (long i = 0; i < k; ++i) sum = fmaf(a[row * k + i], b[i * n + col], sum);
  c[index] = sum;
}

void solve(const KBENCH_T* a, const KBENCH_T* b, KBENCH_T* c, long m, long k, long n) {
  gemm<<<(m * n + 255) / 256, 256>>>(a, b, c, m, k, n);
}
