// The f32 Collective for warp_specialized.cuh. Each 128 × 128 output tile takes three f16 products,
// low·high, high·low and high·high, so the peak is a third of the f16 tensor core rate. Tensor
// cores accumulate with truncation, so each k tile's result is added to separate accumulators with
// f32 additions; meanwhile the other warpgroup uses the tensor cores.
#pragma once

#include "common/gemm/split_operands.cuh"
#include "common/gemm/warp_specialized.cuh"

namespace kernels::gemm {

struct CollectiveF32 {
  static constexpr int kStages = 3;
  static constexpr int kABytes = 2 * kTileBytes, kBBytes = kABytes;

  SplitOperands split_operands;
  float* c;
  long m, k, n;
  // One entry per output tile: true if the f16 split is not accurate enough, so that mma_kernel
  // must recompute the tile.
  bool* fallback_mask;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __device__ void load_a(TmaDestination destination, int tile_m, int k_tile) const {
    tma_load_bulk(destination, split_operands.data + split_operands.get_tile_offset(tile_m, k_tile),
                  kABytes);
  }

  __device__ void load_b(TmaDestination destination, int tile_n, int k_tile, int half_index) const {
    destination.smem_address += half_index * kTileBytes;
    tma_load_bulk(destination,
                  split_operands.data +
                      split_operands.get_tile_offset(split_operands.tiles_m + tile_n, k_tile) +
                      half_index * kTileBytes,
                  kTileBytes);
  }

  __device__ void compute_tile(Pipeline<CollectiveF32>& pipeline, int tile_m, int tile_n,
                               int k_tile_count) const {
    const long tile_mn = threadIdx.x < kTileM ? tile_m : split_operands.tiles_m + tile_n;
    const RowStats stats = split_operands.row_stats[tile_mn * kTileM + threadIdx.x % kTileM];
    Accumulators<> accumulators{}, step_accumulators{};
    for (int k_tile = 0; k_tile < k_tile_count; ++k_tile) {
      const unsigned a = pipeline.get_a_address() + get_warpgroup_offset_bytes(),
                     b = pipeline.get_b_address();
      pipeline.consumer_wait();
      step_accumulators.fence_registers();
      wgmma_fence();
      wgmma_k_major(step_accumulators, a + kTileBytes, b, false);
      wgmma_k_major(step_accumulators, a, b + kTileBytes, true);
      wgmma_k_major(step_accumulators, a, b, true);
      wgmma_commit_and_wait<0>();
      step_accumulators.fence_registers();
      pipeline.consumer_release(pipeline.advance());
#pragma unroll
      for (int i = 0; i < 64; ++i) accumulators.values[i] += step_accumulators.values[i];
    }

    __shared__ TileStats tile_stats;
    sync_consumers();  // Wait for all reads of the previous tile's statistics.
    tile_stats.add_row(stats, k);
    sync_consumers();
    if (threadIdx.x == 0)
      fallback_mask[long{tile_m} * split_operands.tiles_n + tile_n] = !tile_stats.is_accurate(k);
    store_tile(accumulators, long{tile_m} * kTileM, long{tile_n} * kTileN,
               tile_stats.scale_exponents);
  }

 private:
  // Statistics of a tile's 128 rows of `a`, followed by its 128 columns of `b`. Each consumer
  // thread adds one of them.
  struct TileStats {
    static constexpr int kWarpCount = kConsumerThreads / kWarpSize;
    alignas(8) int scale_exponents[kConsumerThreads];
    unsigned min_large_counts[kWarpCount];
    unsigned warp_flags[kWarpCount];
    static constexpr unsigned kLossy = 1, kUnscalable = 2;

    __device__ void add_row(const RowStats& stats, unsigned k) {
      scale_exponents[threadIdx.x] = stats.get_scale_exponent();
      const unsigned min_large_count =
          __reduce_min_sync(kFullWarpMask, stats.max_abs_bits == 0 ? k : stats.large_count);
      const unsigned flags = __reduce_or_sync(
          kFullWarpMask, stats.is_lossy * kLossy | stats.is_unscalable() * kUnscalable);
      if (threadIdx.x % kWarpSize != 0) return;
      min_large_counts[threadIdx.x / kWarpSize] = min_large_count;
      warp_flags[threadIdx.x / kWarpSize] = flags;
    }

    // Returns whether the f16 split gives this tile f32 accuracy. A lossy element's error is below
    // 2^-39 of its row's maximum. That is negligible if each dot product has k / 4 terms with two
    // large factors, which holds if every row and column together have 1.25 k large elements.
    __device__ bool is_accurate(long k) const {
      unsigned flags = 0;
      for (const unsigned warp_flag : warp_flags) flags |= warp_flag;
      const auto min_of_four = [](const unsigned* counts) {
        return long{min(min(counts[0], counts[1]), min(counts[2], counts[3]))};
      };
      return flags == 0 ||
             (flags == kLossy &&
              4 * (min_of_four(min_large_counts) + min_of_four(min_large_counts + 4)) >= 5 * k);
    }
  };

  // Multiplies by 2^-scale_exponent in two factors, because a single factor can be outside f32's
  // range when the result is not.
  static __device__ float unscale(float sum, int scale_exponent) {
    return sum * make_power_of_two(-(scale_exponent >> 1)) *
           make_power_of_two((scale_exponent >> 1) - scale_exponent);
  }

  __device__ void store_tile(const Accumulators<>& accumulators, long row_offset, long col_offset,
                             const int* scale_exponents) const {
    const int thread_col = threadIdx.x % 4 * 2;
    const int cols = min(n - col_offset, long{kTileN}) - thread_col;
    const bool is_vectorized = n % 2 == 0 && is_aligned(c);
#pragma unroll
    for (int row_half = 0; row_half < 2; ++row_half) {
      const int y = get_accumulator_row() + 8 * row_half;
      if (row_offset + y >= m) continue;
      float* destination = c + (row_offset + y) * n + col_offset + thread_col;
      const int row_exponent = scale_exponents[y];
#pragma unroll
      for (int x = 0; x < kTileN; x += 8) {
        const auto [col_exponent0, col_exponent1] =
            reinterpret_cast<const int2&>(scale_exponents[kTileM + thread_col + x]);
        const float2 pair{
            unscale(accumulators.values[x / 2 + 2 * row_half], row_exponent + col_exponent0),
            unscale(accumulators.values[x / 2 + 2 * row_half + 1], row_exponent + col_exponent1)};
        if (is_vectorized && x < cols) *reinterpret_cast<float2*>(destination + x) = pair;
        if (!is_vectorized && x < cols) destination[x] = pair.x;
        if (!is_vectorized && x + 1 < cols) destination[x + 1] = pair.y;
      }
    }
  }
#endif
};

}  // namespace kernels::gemm
