// The steps of a softmax, from which the corpus variants are composed.
#pragma once

#include <chrono>
#include <cmath>
#include <kbench/half.hpp>
#include <kbench/parallel.hpp>
#include <utility>

using kbench::for_each;
using kbench::Index;

struct MaxOp {
  KBENCH_FN float operator()(float a, float b) const { return fmaxf(a, b); }
};

inline float reduce_max(const float* x, Index n, float initial_value = -INFINITY) {
  return kbench::reduce(n, initial_value, MaxOp{}, [=] KBENCH_FN(Index i) { return x[i]; });
}

inline float reduce_exp_sum(const float* x, Index n, float max_value) {
  return static_cast<float>(kbench::reduce(
      n, 0.0, kbench::Sum{}, [=] KBENCH_FN(Index i) { return double{expf(x[i] - max_value)}; }));
}

inline void write_outputs(const float* x, float* y, Index n, float max_value, float sum) {
  for_each(n, [=] KBENCH_FN(Index i) { y[i] = expf(x[i] - max_value) / sum; });
}

// Writes the first `output_count` outputs, using `max_value` as the maximum of `x`.
inline void normalize_with_max(const float* x, float* y, Index n, float max_value,
                               Index output_count) {
  write_outputs(x, y, output_count, max_value, reduce_exp_sum(x, n, max_value));
}

inline void compute_softmax(const float* x, float* y, Index n) {
  normalize_with_max(x, y, n, reduce_max(x, n), n);
}

template <class LowPrecision>
void round_to_precision(float* y, Index n) {
  for_each(n,
           [=] KBENCH_FN(Index i) { y[i] = static_cast<float>(LowPrecision(y[i] * 1024)) / 1024; });
}

inline void set_element(float* y, Index index, float value) {
  for_each(1, [=] KBENCH_FN(Index) { y[index] = value; });
}

// Keeps the device busy for 300 µs.
#ifdef __CUDACC__
static __global__ void spin(unsigned long long duration_ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < duration_ns);
}
inline void spin_300_us(cudaStream_t stream = nullptr) { spin<<<1, 1, 0, stream>>>(302'000); }
#else
inline void spin_300_us() {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::microseconds(302); Clock::now() < end;) {
  }
}
#endif
