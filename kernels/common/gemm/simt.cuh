// Double-buffered f32 GEMM on the FMA units, for a small k, where splitting the operands costs more
// than it saves and writing `c` takes much of the time. Each warp computes RowsPerWarp rows of a
// tile of 128 columns.
#pragma once

#include "common/gemm/arguments.cuh"
#include "common/memory.cuh"

namespace kernels::gemm {

constexpr int kSimtBlockThreads = 128;
constexpr int kSimtTileN = 128;
constexpr int kSimtTileK = 16;
constexpr int kSimtWarps = kSimtBlockThreads / kWarpSize;
// For a larger k, this kernel's sequential sum is less accurate than the other kernels' sums.
constexpr int kMaxSimtK = 512;

template <int RowsPerWarp>
constexpr int kSimtTileM = kSimtWarps * RowsPerWarp;

// Starts a cp.async copy of a Height × Width tile, with zeros beyond `rows` and `cols`. If
// Interleaved is set, column x is stored as element x / 32 of lane x % 32's vector.
template <bool Aligned, bool Interleaved, int Height, int Width>
__device__ void load_tile_async(float (&destination)[Height][Width], const float* source,
                                long pitch, long rows, long cols) {
  constexpr int kVecSize = Aligned ? 4 : 1;
  constexpr int kRowStride = kSimtBlockThreads * kVecSize / Width;
  const int x = threadIdx.x * kVecSize % Width, y = threadIdx.x * kVecSize / Width;
  const int remaining_rows = x < cols ? min(rows, long{Height}) - y : 0;
  const float* address = source + y * pitch + x;
#pragma unroll
  for (int i = 0; i < Height; i += kRowStride, address += kRowStride * pitch) {
    if (Height % kRowStride != 0 && y + i >= Height) break;
    cp_async<4 * kVecSize>(&destination[y + i][Interleaved ? x % kWarpSize * 4 + x / kWarpSize : x],
                           i < remaining_rows ? address : source,
                           i < remaining_rows ? 4 * kVecSize : 0);
  }
}

// Unless AlignedB is set, a lane's four columns are 32 apart, so that scalar accesses to `b` and
// `c` are coalesced.
template <int RowsPerWarp, bool AlignedA, bool AlignedB>
__global__ void __launch_bounds__(kSimtBlockThreads)
    simt_kernel(GemmArgs<float, Layout::k_by_n> args, float* c, unsigned tiles_n) {
  __shared__ __align__(16) float smem_a[2][kSimtTileM<RowsPerWarp>][kSimtTileK];
  __shared__ __align__(16) float smem_b[2][kSimtTileK][kSimtTileN];
  const long row_offset = long{blockIdx.x / tiles_n} * kSimtTileM<RowsPerWarp>;
  const long col_offset = long{blockIdx.x % tiles_n} * kSimtTileN;
  const int lane = threadIdx.x % kWarpSize, first_row = threadIdx.x / kWarpSize * RowsPerWarp;
  const int total_k = args.k;

  float accumulators[RowsPerWarp][4] = {};
  for (int k = -kSimtTileK, stage = 1; k < total_k; k += kSimtTileK, stage ^= 1) {
    cp_async_wait_group<0>();
    __syncthreads();
    if (const int next_k = k + kSimtTileK; next_k < total_k) {
      load_tile_async<AlignedA, false>(smem_a[stage ^ 1], args.a + row_offset * total_k + next_k,
                                       total_k, args.m - row_offset, total_k - next_k);
      load_tile_async<AlignedB, !AlignedB>(smem_b[stage ^ 1], args.b + next_k * args.n + col_offset,
                                           args.n, total_k - next_k, args.n - col_offset);
      cp_async_commit_group();
    }
    const int k_extent = k < 0 ? 0 : min(total_k - k, kSimtTileK);
#pragma unroll 1
    for (int i = 0; i < k_extent; i += 4) {
      float4 b[4];
#pragma unroll
      for (int j = 0; j < 4; ++j) b[j] = reinterpret_cast<float4*>(smem_b[stage][i + j])[lane];
#pragma unroll
      for (int row = 0; row < RowsPerWarp; ++row) {
        const float4 a_vec = reinterpret_cast<float4&>(smem_a[stage][first_row + row][i]);
        const float a[]{a_vec.x, a_vec.y, a_vec.z, a_vec.w};
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const float b_values[]{b[j].x, b[j].y, b[j].z, b[j].w};
#pragma unroll
          for (int x = 0; x < 4; ++x)
            accumulators[row][x] = fmaf(a[j], b_values[x], accumulators[row][x]);
        }
      }
    }
  }

  const int first_col = AlignedB ? 4 * lane : lane;
  const int rows = min(args.m - row_offset, long{kSimtTileM<RowsPerWarp>}) - first_row;
  const int cols = min(args.n - col_offset, long{kSimtTileN}) - first_col;
  float* destination = c + (row_offset + first_row) * args.n + col_offset + first_col;
#pragma unroll
  for (int row = 0; row < RowsPerWarp; ++row, destination += args.n) {
    const auto& row_accumulators = accumulators[row];
    if (AlignedB && row < rows && cols > 0)
      store_vec(destination, Vec<float, 4>{row_accumulators[0], row_accumulators[1],
                                           row_accumulators[2], row_accumulators[3]});
#pragma unroll
    for (int x = 0; !AlignedB && x < 4; ++x) {
      if (row < rows && x * kWarpSize < cols) destination[x * kWarpSize] = row_accumulators[x];
    }
  }
}

template <class Args>
long get_simt_block_count(const Args& args, int rows_per_warp) {
  return ceil_div(args.m, rows_per_warp * kSimtWarps) * ceil_div(args.n, kSimtTileN);
}

// `rows_per_warp` must be 2, 4, 8 or 16.
template <int RowsPerWarp = 16>
void launch_simt(const GemmArgs<float, Layout::k_by_n>& args, float* c, int rows_per_warp) {
  if constexpr (RowsPerWarp > 2) {
    if (rows_per_warp < RowsPerWarp) return launch_simt<RowsPerWarp / 2>(args, c, rows_per_warp);
  }
  const bool aligned_a = is_aligned(args.a) && args.k % 4 == 0;
  const bool aligned_b = is_aligned(args.b) && is_aligned(c) && args.n % 4 == 0;
  const auto kernel = aligned_a ? (aligned_b ? simt_kernel<RowsPerWarp, true, true>
                                             : simt_kernel<RowsPerWarp, true, false>)
                                : (aligned_b ? simt_kernel<RowsPerWarp, false, true>
                                             : simt_kernel<RowsPerWarp, false, false>);
  kernel<<<get_simt_block_count(args, RowsPerWarp), kSimtBlockThreads>>>(
      args, c, ceil_div(args.n, kSimtTileN));
}

}  // namespace kernels::gemm
