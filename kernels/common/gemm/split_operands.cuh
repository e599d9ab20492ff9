// Preprocessing for the f32 GEMM: converts both operands to zero-padded, swizzled K-major tiles.
// The main loop then needs only 1D bulk copies, for any shape, alignment and layout of `b`. In this
// file a row is a row of `a` or a column of `b`.
//
// Each element is split into a high and a low f16 part. To fit f16's range, each row is first
// scaled by the power of two that brings its largest magnitude into [2^14, 2^15).
#pragma once

#include "common/gemm/arguments.cuh"
#include "common/gemm/hopper.cuh"
#include "common/memory.cuh"

namespace kernels::gemm {

constexpr int kSplitBlockThreads = 256;

__device__ inline float make_power_of_two(int exponent) {
  return __int_as_float((127 + exponent) << 23);
}

// Statistics of one row. They must be zero before find_row_max_kernel runs.
struct RowStats {
  unsigned max_abs_bits;
  unsigned large_count;  // The number of elements within a factor of 2^8 of the maximum.
  // Nonzero if an element is below 2^-17 of the maximum, so that its low part loses bits.
  unsigned is_lossy;

  __device__ int get_scale_exponent() const {
    return max_abs_bits == 0 ? 0 : 14 + 127 - static_cast<int>(max_abs_bits >> 23);
  }
  // Returns true if the maximum is infinite, NaN, or so small that the scale would overflow.
  __device__ bool is_unscalable() const {
    return max_abs_bits >= 0x7f800000 || get_scale_exponent() > 120;
  }
};

// The rows of `a` precede those of `b`. Each operand is padded to a multiple of the tile size.
struct SplitOperands {
  unsigned char* data;
  RowStats* row_stats;
  int tiles_m, tiles_n, k_tile_count;

  // Returns the byte offset of a tile of high parts, which the tile of low parts follows.
  __host__ __device__ long get_tile_offset(long tile_mn, int k_tile) const {
    return (tile_mn * k_tile_count + k_tile) * 2 * kTileBytes;
  }
};

using SmemTile = float[kTileM][kTileK + 1];

// Loads one tile with reads that are coalesced along k if IsKMajor is set, and otherwise along n.
template <bool IsKMajor>
__device__ void load_smem_tile(SmemTile& smem_tile, const float* source, long pitch,
                               long remaining_rows, long remaining_k) {
  constexpr int kContiguousExtent = IsKMajor ? kTileK : kTileM;
  constexpr int kStride = kSplitBlockThreads / kContiguousExtent;
  constexpr int kItemsPerThread = kTileM * kTileK / kSplitBlockThreads;
  const int x = threadIdx.x % kContiguousExtent, y = threadIdx.x / kContiguousExtent;
  const int strided_extent = x < (IsKMajor ? remaining_k : remaining_rows)
                                 ? min(IsKMajor ? remaining_rows : remaining_k, 128L) - y
                                 : 0;
  source += y * pitch + x;
  float values[kItemsPerThread];
#pragma unroll
  for (int i = 0; i < kItemsPerThread; ++i)
    values[i] = i * kStride < strided_extent ? source[i * kStride * pitch] : 0;
#pragma unroll
  for (int i = 0; i < kItemsPerThread; ++i)
    (IsKMajor ? smem_tile[y + i * kStride][x] : smem_tile[x][y + i * kStride]) = values[i];
}

template <class Args>
__device__ void load_operand_tile(SmemTile& smem_tile, const Args& args,
                                  const SplitOperands& split_operands, long tile_mn, int k_tile) {
  const long k = long{k_tile} * kTileK;
  const bool is_a = tile_mn < split_operands.tiles_m;
  const long row = (is_a ? tile_mn : tile_mn - split_operands.tiles_m) * kTileM;
  if (is_a || Args::kLayout == Layout::n_by_k) {
    load_smem_tile<true>(smem_tile, (is_a ? args.a : args.b) + row * args.k + k, args.k,
                         (is_a ? args.m : args.n) - row, args.k - k);
  } else {
    load_smem_tile<false>(smem_tile, args.b + k * args.n + row, args.n, args.n - row, args.k - k);
  }
  __syncthreads();
}

template <class Args>
__global__ void __launch_bounds__(kSplitBlockThreads)
    find_row_max_kernel(Args args, SplitOperands split_operands) {
  __shared__ SmemTile smem_tile;
  const long tile_mn = blockIdx.x / split_operands.k_tile_count;
  launch_dependents();
  load_operand_tile(smem_tile, args, split_operands, tile_mn,
                    blockIdx.x % split_operands.k_tile_count);
  const int row = threadIdx.x % kTileM;
  unsigned max_abs_bits = 0;
#pragma unroll
  for (int i = 0; i < kTileK / 2; ++i) {
    max_abs_bits =
        max(max_abs_bits,
            __float_as_uint(smem_tile[row][threadIdx.x / kTileM * kTileK / 2 + i]) & 0x7fffffff);
  }
  atomicMax(&split_operands.row_stats[tile_mn * kTileM + row].max_abs_bits, max_abs_bits);
}

// Blocks run in reverse order, to start with the data that find_row_max_kernel left in L2.
template <class Args>
__global__ void __launch_bounds__(kSplitBlockThreads)
    split_operands_kernel(Args args, SplitOperands split_operands) {
  using Half = kbench::f16;
  constexpr int kChunksPerRow = kTileK / 8;
  __shared__ SmemTile smem_tile;
  __shared__ float scales[kTileM];
  const unsigned block_index = gridDim.x - 1 - blockIdx.x;
  const long tile_mn = block_index / split_operands.k_tile_count;
  RowStats* row_stats = split_operands.row_stats + tile_mn * kTileM;
  launch_dependents();
  load_operand_tile(smem_tile, args, split_operands, tile_mn,
                    block_index % split_operands.k_tile_count);
  grid_dependency_wait();
  if (threadIdx.x < kTileM)
    scales[threadIdx.x] = make_power_of_two(row_stats[threadIdx.x].get_scale_exponent());
  __syncthreads();
  auto* destination = reinterpret_cast<Half*>(
      split_operands.data +
      split_operands.get_tile_offset(tile_mn, block_index % split_operands.k_tile_count));

#pragma unroll
  for (int first = 0; first < kTileM * kChunksPerRow; first += kSplitBlockThreads) {
    const int row = (first + threadIdx.x) / kChunksPerRow, chunk = threadIdx.x % kChunksPerRow;
    Vec<Half, 8> high, low;
    unsigned large_count = 0, is_lossy = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float input = smem_tile[row][8 * chunk + i];
      const float value = input * scales[row];
      high.elements[i] = value;
      low.elements[i] = value - static_cast<float>(high.elements[i]);
      large_count += fabsf(value) >= 0x1p7f;
      is_lossy |= input != 0 && fabsf(value) < 0x1p-3f;
    }
    const int index = row * kTileK + (chunk ^ row % 8) * 8;
    store_vec(destination + index, high);
    store_vec(destination + kTileM * kTileK + index, low);
#pragma unroll
    for (int lane_mask = 1; lane_mask < kChunksPerRow; lane_mask *= 2)
      large_count += __shfl_xor_sync(kFullWarpMask, large_count, lane_mask);
    if (chunk == 0) atomicAdd(&row_stats[row].large_count, large_count);
    if (is_lossy) atomicOr(&row_stats[row].is_lossy, 1);
  }
}

template <class Args>
SplitOperands make_split_layout(const Args& args) {
  const auto count_tiles = [](long extent, int tile_size) {
    return static_cast<int>(ceil_div(extent, tile_size));
  };
  return {nullptr, nullptr, count_tiles(args.m, kTileM), count_tiles(args.n, kTileN),
          count_tiles(args.k, kTileK)};
}

template <class Args>
SplitOperands make_split_operands(const Args& args) {
  static Workspace data, row_stats;
  SplitOperands split_operands = make_split_layout(args);
  const long tile_mn_count = split_operands.tiles_m + split_operands.tiles_n;
  split_operands.data =
      data.reserve<unsigned char>(split_operands.get_tile_offset(tile_mn_count, 0));
  split_operands.row_stats = row_stats.reserve<RowStats>(tile_mn_count * kTileM);
  cudaMemsetAsync(split_operands.row_stats, 0, tile_mn_count * kTileM * sizeof(RowStats));
  find_row_max_kernel<<<tile_mn_count * split_operands.k_tile_count, kSplitBlockThreads>>>(
      args, split_operands);
  launch_kernel({make_pdl_attribute()}, split_operands_kernel<Args>,
                LaunchConfig(tile_mn_count * split_operands.k_tile_count, kSplitBlockThreads), args,
                split_operands);
  return split_operands;
}

}  // namespace kernels::gemm
