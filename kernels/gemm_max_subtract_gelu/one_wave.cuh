// Fused kernel for a GEMM of at most one 32 × 32 tile per SM, which is latency-bound. Each block
// has the loads for 512 values of k in flight at once, and there is one inter-block exchange: each
// block publishes its column maxima, and one additional block polls them and computes the mean and
// the GELU.
#pragma once

#include <cmath>

#include "gemm_max_subtract_gelu/epilogue.cuh"

namespace kernels::gemm {

// The kernel computes the column maxima of a · bᵀ, so the operands are swapped if max_dim is 1.
struct OneWaveParams {
  using Args = GemmArgs<float, Layout::n_by_k>;
  using WarpFragments = OperandFragments<Args, true>;
  // The warps partition k. After the main loop, each warp reduces four columns of the tile.
  static constexpr int kWarpCount = kWarpTile / 4;
  static constexpr int kStages = 4;  // The number of k steps that each warp has in flight.
  static constexpr int kBlockK = kWarpCount * kStages * kMmaStepK;
  static constexpr int kSmemFloatsPerWarp =
      kStages * kWarpSize * sizeof(WarpFragments) / sizeof(float);
  static constexpr int kSharedBytes = kWarpCount * kSmemFloatsPerWarp * sizeof(float);

  Args args;
  // `epilogue.maxima` has one row for each row of tiles. A key of 0 is not yet published.
  MaxSubtractGelu epilogue;
  int tiles_m, tiles_n;
};

// Each 32-bit key is its own ready flag, so a relaxed load needs no fence.
__device__ inline uint4 load_relaxed(const uint4* address) {
  uint4 keys;
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(keys.x), "=r"(keys.y), "=r"(keys.z), "=r"(keys.w)
               : "l"(address));
  return keys;
}

// Spins until all `rows` rows of four columns are published, resets them to 0, and returns the
// maximum key of each column.
__device__ inline uint4 poll_column_maxima(uint4* tile_maxima, int rows, int pitch) {
  uint4 max_keys;
  for (unsigned min_key = 0; min_key == 0;) {
    max_keys = {}, min_key = ~0u;
    for (int first = 0; first < rows; first += 4) {
#pragma unroll
      for (int row = first; row < first + 4; ++row) {
        const uint4 keys = load_relaxed(tile_maxima + min(row, rows - 1) * pitch);
        min_key = min(min(min_key, keys.x), min(keys.y, min(keys.z, keys.w)));
        max_keys = {max(max_keys.x, keys.x), max(max_keys.y, keys.y), max(max_keys.z, keys.z),
                    max(max_keys.w, keys.w)};
      }
    }
  }
  for (int row = 0; row < rows; ++row) tile_maxima[row * pitch] = {};
  return max_keys;
}

__device__ inline void reduce_maxima_and_write(const OneWaveParams& params, float* maxima) {
  __shared__ SumAggregate temp_storage[kWarpSize];
  const int vec_count = params.tiles_n * kWarpTile / 4, count = params.args.n;
  SumAggregate total{};
  for (int vec_index = threadIdx.x; vec_index < vec_count; vec_index += blockDim.x) {
    const uint4 max_keys = poll_column_maxima(
        reinterpret_cast<uint4*>(params.epilogue.maxima) + vec_index, params.tiles_m, vec_count);
    const unsigned keys[]{max_keys.x, max_keys.y, max_keys.z, max_keys.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      maxima[4 * vec_index + i] = MaxSubtractGelu::decode_key(keys[i]);
      if (4 * vec_index + i < count) total.sum += maxima[4 * vec_index + i];
    }
  }
  const float mean =
      __fdividef(block_reduce(total, OneWaveParams::kWarpCount, temp_storage).sum, count);
#pragma unroll 2
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    params.epilogue.write_output(i, maxima[i], mean);
}

// Accumulates this warp's part of k. Each thread reads only the fragments that it copied, so no
// barrier is needed.
__device__ inline void run_async_mainloop(float* warp_smem, const OneWaveParams::Args& args,
                                          int row_offset, int col_offset,
                                          float (&accumulators)[2][4][4]) {
  const int lane = threadIdx.x % kWarpSize, group = lane / 4, total_k = args.k;
  const auto get_smem_vec = [&](int stage, int vec_index) {
    return reinterpret_cast<float4*>(warp_smem) + (stage * 8 + vec_index) * kWarpSize + lane;
  };
  const auto start_load = [&](float4* destination, const float* matrix, int row, int rows, int k) {
    const bool is_valid = row < rows && k < total_k;
    cp_async<kVecBytes>(destination, is_valid ? matrix + long{row} * total_k + k : matrix,
                        is_valid ? kVecBytes : 0);
  };
  for (int first_k = threadIdx.x / kWarpSize * OneWaveParams::kStages * kMmaStepK;
       first_k < total_k; first_k += OneWaveParams::kBlockK) {
#pragma unroll
    for (int stage = 0; stage < OneWaveParams::kStages; ++stage) {
      const int k = first_k + stage * kMmaStepK + lane % 4 * 4;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        start_load(get_smem_vec(stage, i), args.a, row_offset + group + 8 * i, args.m, k);
        start_load(get_smem_vec(stage, 4 + i), args.b, col_offset + group + 8 * i, args.n, k);
      }
      cp_async_commit_group();
    }
#pragma unroll 1
    for (int stage = 0; stage < OneWaveParams::kStages; ++stage) {
      cp_async_wait_group<OneWaveParams::kStages - 1>();
      // Commit an empty group, so that the same wait count applies to the next stage.
      cp_async_commit_group();
      OneWaveParams::WarpFragments fragments;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        reinterpret_cast<float4&>(fragments.a[i]) = *get_smem_vec(stage, i);
        reinterpret_cast<float4&>(fragments.b[i]) = *get_smem_vec(stage, 4 + i);
      }
      mma_accumulate(accumulators, fragments, 2);
    }
  }
  __syncwarp();
}

static __global__ void __launch_bounds__(OneWaveParams::kWarpCount* kWarpSize, 1)
    one_wave_kernel(OneWaveParams params) {
  extern __shared__ __align__(16) float smem[];
  if (blockIdx.x + 1 == gridDim.x) return reduce_maxima_and_write(params, smem);
  const OneWaveParams::Args& args = params.args;
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  const int row_offset = blockIdx.x / params.tiles_n * kWarpTile,
            col_offset = blockIdx.x % params.tiles_n * kWarpTile;
  const int row = row_offset + lane, col = col_offset + 4 * warp;

  float bias[4] = {};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (row < args.m && col + i < args.n)
      bias[i] = __ldg(params.epilogue.bias + (params.epilogue.max_dim == 0 ? col + i : row));
  }
  float thread_accumulators[2][4][4] = {};
  float* warp_smem = smem + warp * OneWaveParams::kSmemFloatsPerWarp;
  run_async_mainloop(warp_smem, args, row_offset, col_offset, thread_accumulators);
  for_each_accumulator_vec<Layout::n_by_k>(
      thread_accumulators, [&](int y, int x, auto accumulators) {
        reinterpret_cast<decltype(accumulators)&>(warp_smem[y * kSmemPitch + x]) = accumulators;
      });
  __syncthreads();

  Vec4 accumulators =
      sum_strided_vecs(smem + lane * kSmemPitch + 4 * warp, OneWaveParams::kWarpCount,
                       OneWaveParams::kSmemFloatsPerWarp);
  if (row < args.m && !isfinite(accumulators.elements[0] + accumulators.elements[1] +
                                accumulators.elements[2] + accumulators.elements[3]))
    accumulators = recompute_non_finite(args, row, col, accumulators);
  unsigned lane_key = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned key =
        row < args.m ? MaxSubtractGelu::encode_key(accumulators.elements[i] + bias[i]) : 0;
    const unsigned max_key = __reduce_max_sync(kFullWarpMask, key);
    if (lane == i) lane_key = max_key;
  }
  volatile unsigned* tile_maxima = params.epilogue.maxima + blockIdx.x * kWarpTile + 4 * warp;
  if (lane < 4) tile_maxima[lane] = lane_key;
}

// Like the estimates in cost_model.cuh, this excludes the 3 µs of the epilogue.
inline double estimate_one_wave_us(const OneWaveParams::Args& args) {
  const bool is_supported =
      can_vectorize_loads(args) && fits_in_shared_memory(OneWaveParams::kSharedBytes) &&
      ceil_div(args.m, kWarpTile) * ceil_div(args.n, kWarpTile) < get_sm_count() &&
      args.k < 1 << 30;
  return is_supported ? 0.4 + 3.45 * args.k / OneWaveParams::kBlockK : HUGE_VAL;
}

inline void launch_one_wave(OneWaveParams::Args args, const float* bias, float* output,
                            int max_dim) {
  if (max_dim == 1) args = {args.b, args.a, args.n, args.k, args.m};
  const int tiles_m = ceil_div(args.m, kWarpTile), tiles_n = ceil_div(args.n, kWarpTile);
  static Workspace workspace;
  unsigned* tile_maxima = workspace.reserve<unsigned>(tiles_m * tiles_n * kWarpTile);
  launch_kernel(
      {}, one_wave_kernel,
      LaunchConfig(tiles_m * tiles_n + 1, OneWaveParams::kWarpCount * kWarpSize,
                   OneWaveParams::kSharedBytes),
      OneWaveParams{args, {bias, output, args.n, max_dim, tile_maxima}, tiles_m, tiles_n});
}

}  // namespace kernels::gemm
