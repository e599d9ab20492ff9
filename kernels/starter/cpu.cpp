// A .cpp file is a CPU variant. KBENCH_T is the element type of the case's dtype.
void solve(const KBENCH_T* input, KBENCH_T* output, long n) {
#pragma omp parallel for
  for (long i = 0; i < n; ++i) output[i] = KBENCH_T(2 * static_cast<float>(input[i]));
}
