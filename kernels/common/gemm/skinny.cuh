// GEMM on the FMA units, for shapes with too little operand reuse to benefit from tensor cores: a
// matrix-vector product, a small k or a tiny problem. It is bound by memory bandwidth or latency.
#pragma once

#include <bit>
#include <climits>

#include "common/gemm/arguments.cuh"

namespace kernels::gemm {

constexpr int kMaxSkinnyBlockThreads = 1024;

// In a block's thread index, n varies fastest, then k, then m. `split_k` is gridDim.y, the number
// of blocks per output tile.
struct SkinnyPlan {
  int threads_n_log2, threads_k_log2, threads_m_log2, split_k;
  unsigned tiles_n;
  float* partials;
  unsigned* arrival_counters;
};

// Sums `accumulators` over the threads that differ only in their k index. The result is valid in
// the thread whose k index is 0.
template <int RowsPerThread>
__device__ void reduce_over_k(float (&accumulators)[RowsPerThread], const SkinnyPlan& plan) {
  __shared__ float temp_storage[RowsPerThread][kMaxSkinnyBlockThreads];
  const int threads_nk = 1 << (plan.threads_n_log2 + plan.threads_k_log2);
  for (int offset = 1 << plan.threads_n_log2; offset < min(threads_nk, kWarpSize); offset *= 2) {
#pragma unroll
    for (float& accumulator : accumulators)
      accumulator += __shfl_xor_sync(kFullWarpMask, accumulator, offset);
  }
  if (threads_nk <= kWarpSize) return;
#pragma unroll
  for (int i = 0; i < RowsPerThread; ++i) temp_storage[i][threadIdx.x] = accumulators[i];
  __syncthreads();
  if ((threadIdx.x & (threads_nk - 1)) >> plan.threads_n_log2 != 0) return;
#pragma unroll 4
  for (int offset = kWarpSize; offset < threads_nk; offset += kWarpSize) {
#pragma unroll
    for (int i = 0; i < RowsPerThread; ++i)
      accumulators[i] += temp_storage[i][threadIdx.x + offset];
  }
}

// Each thread computes RowsPerThread rows of one column.
template <int RowsPerThread, class T>
__global__ void __launch_bounds__(kMaxSkinnyBlockThreads)
    skinny_kernel(GemmArgs<T, Layout::k_by_n> args, SkinnyPlan plan, T* c) {
  constexpr int kUnroll = RowsPerThread == 1 ? 8 : 4;
  const int thread_k = threadIdx.x >> plan.threads_n_log2 & ((1 << plan.threads_k_log2) - 1);
  const long col = (long{blockIdx.x % plan.tiles_n} << plan.threads_n_log2) +
                   (threadIdx.x & ((1 << plan.threads_n_log2) - 1));
  const long row_offset = ((long{blockIdx.x / plan.tiles_n} << plan.threads_m_log2) +
                           (threadIdx.x >> (plan.threads_n_log2 + plan.threads_k_log2))) *
                          RowsPerThread;
  const int rows = col < args.n ? max(min(args.m - row_offset, long{RowsPerThread}), 0L) : 0;
  const int k_stride = gridDim.y << plan.threads_k_log2;

  float accumulators[RowsPerThread] = {};
  long k = (blockIdx.y << plan.threads_k_log2) + thread_k;
  const T* a = args.a + row_offset * args.k + k;
  const T* b = args.b + k * args.n + col;
  for (; rows > 0 && k < args.k; k += kUnroll * k_stride) {
    float a_values[kUnroll][RowsPerThread], b_values[kUnroll];
    const int remaining_k = min(args.k - k, long{INT_MAX});
#pragma unroll
    for (int step = 0; step < kUnroll; ++step, a += k_stride, b += k_stride * args.n) {
      const bool is_valid = step * k_stride < remaining_k;
      b_values[step] = is_valid ? static_cast<float>(__ldg(b)) : 0;
#pragma unroll
      for (int i = 0; i < RowsPerThread; ++i)
        a_values[step][i] = is_valid && i < rows ? static_cast<float>(__ldg(a + i * args.k)) : 0;
    }
#pragma unroll
    for (int i = 0; i < kUnroll * RowsPerThread; ++i)
      accumulators[i % RowsPerThread] =
          fmaf(a_values[i / RowsPerThread][i % RowsPerThread], b_values[i / RowsPerThread],
               accumulators[i % RowsPerThread]);
  }
  reduce_over_k(accumulators, plan);

  if (gridDim.y > 1) {
    // The last block to arrive sums the partial results, distributed over its threads along k.
    const auto get_partial = [&](int i, int split_index) -> float& {
      return plan.partials[((row_offset + i) * gridDim.y + split_index) * args.n + col];
    };
#pragma unroll
    for (int i = 0; i < RowsPerThread; ++i) {
      if (i < rows && thread_k == 0) get_partial(i, blockIdx.y) = accumulators[i];
      accumulators[i] = 0;
    }
    if (!block_arrive_is_last(plan.arrival_counters + blockIdx.x, gridDim.y)) return;
    for (int split_index = thread_k; split_index < gridDim.y;
         split_index += 1 << plan.threads_k_log2) {
#pragma unroll
      for (int i = 0; i < RowsPerThread; ++i)
        accumulators[i] += i < rows ? get_partial(i, split_index) : 0;
    }
    reduce_over_k(accumulators, plan);
  }
#pragma unroll
  for (int i = 0; i < RowsPerThread; ++i) {
    if (i < rows && thread_k == 0) c[(row_offset + i) * args.n + col] = accumulators[i];
  }
}

inline int ceil_log2(long value) { return std::bit_width<unsigned long>(value - 1); }

// Partitions k among threads until the GPU is full or each thread has one unrolled batch of loads.
template <int RowsPerThread, class T>
void launch_skinny(const GemmArgs<T, Layout::k_by_n>& args, T* c) {
  constexpr int kMinBlockThreadsLog2 = 7;
  const long row_groups = ceil_div(args.m, RowsPerThread);
  SkinnyPlan plan{std::min(5, ceil_log2(args.n))};
  plan.tiles_n = ceil_div(args.n, 1 << plan.threads_n_log2);
  const long threads_mn = row_groups * plan.tiles_n << plan.threads_n_log2;
  const long k_batch_count = ceil_div(args.k, RowsPerThread == 1 ? 8 : 4);
  // Each warp reads at least one 32-byte sector of each row of `a`.
  const long total_threads_k = std::min(
      k_batch_count, std::max(get_sm_count() * 2048L / threads_mn, 32L >> plan.threads_n_log2));
  plan.threads_k_log2 =
      std::min(10 - plan.threads_n_log2,
               ceil_log2(total_threads_k + 1) - (total_threads_k == k_batch_count ? 0 : 1));
  plan.threads_k_log2 = std::min(plan.threads_k_log2, ceil_log2(k_batch_count));
  plan.threads_m_log2 =
      std::max(0, kMinBlockThreadsLog2 - plan.threads_n_log2 - plan.threads_k_log2);
  // The split-K reduction across blocks costs a few microseconds.
  plan.split_k = k_batch_count >> plan.threads_k_log2 < 6
                     ? 1
                     : std::max(1L, total_threads_k >> plan.threads_k_log2);
  const long tile_count = ceil_div(row_groups, 1 << plan.threads_m_log2) * plan.tiles_n;
  if (plan.split_k > 1) {
    static Workspace partials, arrival_counters;
    plan.partials = partials.reserve<float>(args.m * args.n * plan.split_k);
    plan.arrival_counters = arrival_counters.reserve<unsigned>(tile_count);
  }
  skinny_kernel<RowsPerThread>
      <<<dim3(tile_count, plan.split_k),
         1 << (plan.threads_n_log2 + plan.threads_k_log2 + plan.threads_m_log2)>>>(args, plan, c);
}

}  // namespace kernels::gemm
