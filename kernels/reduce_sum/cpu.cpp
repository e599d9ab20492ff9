// Multithreaded, vectorized sum.
#include "common/cpu_rows.hpp"

void solve(const float* input, float* output, long n) {
  std::vector<float> chunk_sums((n + kernels::kChunkSize - 1) / kernels::kChunkSize);
  kernels::for_each_chunk(n, true, [&](long first, long count) {
    chunk_sums[first / kernels::kChunkSize] = kernels::make_view(input + first, count).sum();
  });
  *output = kernels::make_view(chunk_sums.data(), std::ssize(chunk_sums)).sum();
}
