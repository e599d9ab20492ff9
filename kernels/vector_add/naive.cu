// One thread per element.
__global__ void add(const float* a, const float* b, float* c, long n) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void solve(const float* a, const float* b, float* c, long n) {
  add<<<(n + 255) / 256, 256>>>(a, b, c, n);
}
