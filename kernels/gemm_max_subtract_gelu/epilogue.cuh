// The GEMM epilogue: bias, maximum, mean subtraction and GELU. Each block merges its tile's maxima
// into global memory with atomicMax, and the last block to arrive computes the mean and the GELU,
// so a fused GEMM needs no second launch.
#pragma once

#include "common/gemm/mma_tf32.cuh"
#include "common/reduce.cuh"

namespace kernels::gemm {

struct MaxSubtractGelu {
  static constexpr bool kNeedsFullTile = true;
  const float* bias;
  float* output;
  long maxima_count;
  int max_dim;
  // `maxima` and `arrival_counters` are zero between calls.
  unsigned* maxima;
  unsigned* arrival_counters;

  static MaxSubtractGelu create(const float* bias, float* output, long batch, long features,
                                int max_dim) {
    static Workspace workspace;
    const long maxima_count = max_dim == 0 ? features : batch;
    unsigned* memory = workspace.reserve<unsigned>(maxima_count + 1);
    return {bias, output, maxima_count, max_dim, memory + 1, memory};
  }

  // Maps a float to a nonzero unsigned key with the same ordering. NaN has the largest key.
  static __device__ unsigned encode_key(float value) {
    return convert_ordered_bits(isnan(value) ? 0x7fffffff : __float_as_int(value)) ^ 0x80000000;
  }
  static __device__ float decode_key(unsigned key) {
    return __int_as_float(convert_ordered_bits(key ^ 0x80000000));
  }

  __device__ void prefetch(const Tile& tile) const {
    if (threadIdx.x < tile.width) prefetch_l2(bias + tile.col_offset + threadIdx.x);
    if (threadIdx.x == 0) prefetch_l2(maxima + (max_dim == 0 ? tile.col_offset : tile.row_offset));
    if (threadIdx.x == 1) prefetch_l2(arrival_counters);
  }

  template <class GetValue>
  __device__ void process_tile(const Tile& tile, GetValue get_value, unsigned tile_count) const {
    __syncthreads();
    const bool reduces_rows = max_dim == 0;
    for (int output_index = threadIdx.x / kWarpSize;
         output_index < (reduces_rows ? tile.width : tile.height);
         output_index += blockDim.x / kWarpSize) {
      unsigned max_key = 0;
      for (int reduce_index = threadIdx.x % kWarpSize;
           reduce_index < (reduces_rows ? tile.height : tile.width); reduce_index += kWarpSize) {
        const int x = reduces_rows ? output_index : reduce_index;
        max_key = max(max_key, encode_key(get_value(reduces_rows ? reduce_index : output_index, x) +
                                          bias[tile.col_offset + x]));
      }
      max_key = __reduce_max_sync(kFullWarpMask, max_key);
      if (threadIdx.x % kWarpSize == 0)
        atomicMax(maxima + (reduces_rows ? tile.col_offset : tile.row_offset) + output_index,
                  max_key);
    }
    if (block_arrive_is_last(arrival_counters, tile_count)) write_outputs();
  }

  // The mean is over dimension 1, which contains all maxima if max_dim is 0, and otherwise only
  // one.
  __device__ void write_output(long i, float max_value, float mean) const {
    const float centered = max_value - (max_dim == 0 ? mean : max_value);
    output[i] = 0.5f * centered * (1 + erff(centered * 0.70710678f));
  }

  __device__ void write_outputs() const {
    __shared__ SumAggregate temp_storage[kWarpSize];
    SumAggregate total{};
#pragma unroll 4
    for (long i = threadIdx.x; i < maxima_count; i += blockDim.x)
      total.sum += decode_key(maxima[i]);
    total = block_reduce(total, blockDim.x / kWarpSize, temp_storage);
    for (long i = threadIdx.x; i < maxima_count; i += blockDim.x) {
      write_output(i, decode_key(maxima[i]), total.sum / maxima_count);
      maxima[i] = 0;
    }
  }
};

constexpr int kEpilogueTileSize = 64;

// Applies the epilogue to a GEMM output `y` in global memory.
static __global__ void __launch_bounds__(512)
    epilogue_kernel(const float* y, long m, long n, MaxSubtractGelu epilogue) {
  __shared__ float smem_tile[kEpilogueTileSize][kEpilogueTileSize + 1];
  const unsigned tiles_n = ceil_div(n, kEpilogueTileSize);
  Tile tile{long{blockIdx.x / tiles_n} * kEpilogueTileSize,
            long{blockIdx.x % tiles_n} * kEpilogueTileSize};
  tile.height = min(long{kEpilogueTileSize}, m - tile.row_offset);
  tile.width = min(long{kEpilogueTileSize}, n - tile.col_offset);
  epilogue.prefetch(tile);
#pragma unroll
  for (int first = 0; first < kEpilogueTileSize; first += 512 / kEpilogueTileSize) {
    const int row = first + threadIdx.x / kEpilogueTileSize, col = threadIdx.x % kEpilogueTileSize;
    smem_tile[row][col] = row < tile.height && col < tile.width
                              ? y[(tile.row_offset + row) * n + tile.col_offset + col]
                              : 0;
  }
  epilogue.process_tile(tile, [&](int row, int col) { return smem_tile[row][col]; }, gridDim.x);
}

// launch_gemm(y) must write the m × n GEMM output to `y`.
template <class LaunchGemm>
void launch_gemm_and_epilogue(const MaxSubtractGelu& epilogue, long m, long n,
                              LaunchGemm launch_gemm) {
  static Workspace workspace;
  float* y = workspace.reserve<float>(m * n);
  launch_gemm(y);
  epilogue_kernel<<<ceil_div(m, kEpilogueTileSize) * ceil_div(n, kEpilogueTileSize), 512>>>(
      y, m, n, epilogue);
}

}  // namespace kernels::gemm
