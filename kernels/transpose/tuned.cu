// Reads and writes each element once, both coalesced, through a tile in shared memory, so the lower
// bound is a copy.

#include <bit>

#include "common/elementwise.cuh"

namespace kernels {

constexpr int kFloatsPerSector = 8;

// With Skew, each column of the tile is shifted up by the number of rows that aligns its writes to
// a 32-byte sector. A partial sector write costs a read-modify-write in DRAM.
template <int Height, int Width, int BlockThreads, bool Skew>
__global__ void __launch_bounds__(BlockThreads)
    transpose_tiles_kernel(const float* __restrict__ input, float* __restrict__ output, long rows,
                           long cols, unsigned tiles_m, unsigned tiles_n) {
  constexpr int kHaloRows = Skew ? kFloatsPerSector : 0;
  __shared__ float tile[kHaloRows + Height][Width + 1];
  // The shorter dimension varies fastest, so that tiles that share cache lines run close in time
  // and hit L2.
  const bool is_m_fastest = tiles_m <= tiles_n;
  const unsigned slow_index = blockIdx.z * gridDim.y + blockIdx.y, fast_index = blockIdx.x;
  if (slow_index >= max(tiles_m, tiles_n)) return;
  const long row_offset = long{is_m_fastest ? fast_index : slow_index} * Height - kHaloRows;
  const long col_offset = long{is_m_fastest ? slow_index : fast_index} * Width;
  const int width = min(long{Width}, cols - col_offset);
  const int first_row = row_offset < 0 ? kHaloRows : 0;
  const unsigned height = min(long{kHaloRows + Height}, rows - row_offset) - first_row;
  const auto is_valid = [&](int y, int x) { return x < width && y - first_row < height; };
  {
    constexpr int kStride = BlockThreads / Width;
    constexpr int kItemsPerThread = (kHaloRows + Height) / kStride;
    static_assert(kHaloRows % kStride == 0);
    const int x = threadIdx.x % Width, y = threadIdx.x / Width;
    const float* source = input + (row_offset + y) * cols + col_offset + x;
    float values[kItemsPerThread];
#pragma unroll
    for (int i = 0; i < kItemsPerThread; ++i, source += kStride * cols)
      values[i] = is_valid(y + i * kStride, x) ? *source : 0;
#pragma unroll
    for (int i = 0; i < kItemsPerThread; ++i) tile[y + i * kStride][x] = values[i];
  }
  __syncthreads();
  constexpr int kStride = BlockThreads / Height;
  const int x = threadIdx.x / Height;
  float* destination = output + (col_offset + x) * rows + row_offset;
#pragma unroll
  for (int i = 0; i < Width / kStride; ++i, destination += kStride * rows) {
    const int y = kHaloRows + threadIdx.x % Height -
                  (Skew ? reinterpret_cast<std::uintptr_t>(destination) / 4 % kFloatsPerSector : 0);
    if (is_valid(y, x + i * kStride)) destination[y] = tile[y][x + i * kStride];
  }
}

template <int Height, int Width, int BlockThreads, bool Skew = false>
void launch_tiles(const float* input, float* output, long rows, long cols) {
  const long tiles_m = ceil_div(rows + (Skew ? kFloatsPerSector - 1 : 0), Height),
             tiles_n = ceil_div(cols, Width);
  const auto [fast_extent, slow_extent] = std::minmax(tiles_m, tiles_n);
  const long grid_z = ceil_div(slow_extent, 65535);  // 65535 is the maximum gridDim.y.
  transpose_tiles_kernel<Height, Width, BlockThreads, Skew>
      <<<dim3(fast_extent, ceil_div(slow_extent, grid_z), grid_z), BlockThreads>>>(
          input, output, rows, cols, tiles_m, tiles_n);
}

constexpr int kStripBlockThreads = 128;
constexpr int kMaxShortDim = 15;

// Transposes a ShortDim × `long_dim` matrix if HasShortRowDim is set, and otherwise a `long_dim` ×
// ShortDim matrix. A strip spans the short dimension, so it is one contiguous range in one matrix
// and ShortDim ranges in the other.
template <bool HasShortRowDim, int ShortDim>
__global__ void __launch_bounds__(kStripBlockThreads)
    transpose_strips_kernel(const float* input, float* output, long long_dim) {
  constexpr int kIndicesPerThread = ceil_div(8, ShortDim);
  constexpr int kWidth = kIndicesPerThread * kStripBlockThreads;
  constexpr int kVecsPerThread = ceil_div(kIndicesPerThread * ShortDim, 4);
  __shared__ float strip[kVecsPerThread * 4 * kStripBlockThreads * 33 / 32];
  const long strip_offset = long{blockIdx.x} * kWidth;
  const int width = min(long{kWidth}, long_dim - strip_offset);
  const auto get_smem_address = [&](unsigned strip_index) {
    return strip + strip_index + strip_index / 32;
  };
  // Both loops call visit(register index, shared memory address, global memory offset).
  const auto for_each_scalar = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < kIndicesPerThread * ShortDim; ++i) {
      const int long_index = i / ShortDim * kStripBlockThreads + threadIdx.x;
      if (long_index < width)
        visit(i, get_smem_address(long_index * ShortDim + i % ShortDim),
              i % ShortDim * long_dim + strip_offset + long_index);
    }
  };
  const auto for_each_vec = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < kVecsPerThread; ++i) {
      const int strip_index = 4 * (i * kStripBlockThreads + threadIdx.x);
      if (strip_index < width * ShortDim)
        visit(i, get_smem_address(strip_index), strip_offset * ShortDim + strip_index);
    }
  };

  if constexpr (HasShortRowDim) {
    float values[kIndicesPerThread * ShortDim];
    for_each_scalar([&](int i, float*, long offset) { values[i] = __ldg(input + offset); });
    for_each_scalar([&](int i, float* destination, long) { *destination = values[i]; });
    __syncthreads();
    for_each_vec([&](int, const float* source, long offset) {
      store_vec_guarded(output + offset, Vec<float, 4>{source[0], source[1], source[2], source[3]},
                        long_dim * ShortDim - offset);
    });
  } else {
    Vec<float, 4> vecs[kVecsPerThread];
    if (width == kWidth && is_aligned(input)) {
      for_each_vec([&](int i, float*, long offset) { vecs[i] = load_vec<4>(input + offset); });
    } else {
      for_each_vec([&](int i, float*, long offset) {
        vecs[i] = load_scalars<4>(input + offset, long_dim * ShortDim - offset);
      });
    }
    for_each_vec([&](int i, float* destination, long) {
      for (int j = 0; j < 4; ++j) destination[j] = vecs[i].elements[j];
    });
    __syncthreads();
    for_each_scalar([&](int, const float* source, long offset) { output[offset] = *source; });
  }
}

template <int ShortDim = 2>
void launch_strips(const float* input, float* output, long rows, long cols) {
  const auto [short_dim, long_dim] = std::minmax(rows, cols);
  if constexpr (ShortDim < kMaxShortDim) {
    if (short_dim > ShortDim) return launch_strips<ShortDim + 1>(input, output, rows, cols);
  }
  const auto kernel = rows <= cols ? transpose_strips_kernel<true, ShortDim>
                                   : transpose_strips_kernel<false, ShortDim>;
  kernel<<<ceil_div(long_dim, ceil_div(8, ShortDim) * kStripBlockThreads), kStripBlockThreads>>>(
      input, output, long_dim);
}

// Transposes without shared memory, for matrices small enough to be latency-bound.
static __global__ void transpose_naive_kernel(const float* input, float* output, unsigned rows,
                                              unsigned cols) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) output[i] = input[i % rows * cols + i / rows];
}

}  // namespace kernels

void solve(const float* input, float* output, long rows, long cols) {
  using namespace kernels;
  const long count = rows * cols;
  if (count <= 1 << 15) {
    transpose_naive_kernel<<<ceil_div(count, 256), 256>>>(input, output, rows, cols);
    return;
  }
  if (std::min(rows, cols) == 1)
    return launch_elementwise([] __device__(float x) { return x; }, count, output, input);
  if (std::min(rows, cols) <= kMaxShortDim) return launch_strips(input, output, rows, cols);
  // Small tiles distribute a small matrix over all SMs.
  if (count <= 1 << 19) return launch_tiles<32, 32, 256>(input, output, rows, cols);
  const bool needs_skew = rows % kFloatsPerSector != 0 && rows > 64;
  if (count <= 6 << 20 && rows > 16) {
    if (needs_skew && count > 1 << 21)
      return launch_tiles<64, 32, 256, true>(input, output, rows, cols);
    return launch_tiles<32, 32, 128>(input, output, rows, cols);
  }
  if (rows <= 32) return launch_tiles<32, 128, 256>(input, output, rows, cols);
  if (cols <= 32) return launch_tiles<128, 32, 256, true>(input, output, rows, cols);
  if (!needs_skew) return launch_tiles<64, 64, 256>(input, output, rows, cols);
  if (std::min(rows, cols) < 256) return launch_tiles<64, 64, 256, true>(input, output, rows, cols);
  launch_tiles<64, 64, 512, true>(input, output, rows, cols);
}
