// Multithreaded reduce-then-scan: the first pass sums each chunk, and the second scans each chunk
// from its exclusive prefix.
#include <numeric>

#include "common/cpu_rows.hpp"

void solve(const float* input, float* output, long n) {
  using kernels::kChunkSize;
  std::vector<float> chunk_prefixes((n + kChunkSize - 1) / kChunkSize + 1);
  kernels::for_each_chunk(n, true, [&](long first, long count) {
    chunk_prefixes[first / kChunkSize + 1] = kernels::make_view(input + first, count).sum();
  });
  std::partial_sum(chunk_prefixes.begin(), chunk_prefixes.end(), chunk_prefixes.begin());
  kernels::for_each_chunk(n, true, [&](long first, long count) {
    float sum = chunk_prefixes[first / kChunkSize];
#pragma omp simd reduction(inscan, + : sum)
    for (long i = first; i < first + count; ++i) {
      sum += input[i];
#pragma omp scan inclusive(sum)
      output[i] = sum;
    }
  });
}
