// Single-pass scan with decoupled look-back (Merrill and Garland). It reads and writes each element
// once, so the lower bound is a copy. Each block publishes its tile's sum, accumulates the sums of
// the preceding tiles until it finds an inclusive prefix, and then publishes its own inclusive
// prefix. If all tiles are resident at once, the look-back window is the block size; for larger
// inputs it is one warp.
#include "common/reduce.cuh"

namespace kernels {

// The sum over a window of tiles, in descending tile order, up to and including the first inclusive
// prefix. `has_prefix` is 1 if the window contains an inclusive prefix.
struct LookbackAggregate {
  float sum, has_prefix;

  __device__ static LookbackAggregate identity() { return {0, 0}; }
  __device__ LookbackAggregate warp_reduce(int width) const {
    const unsigned prefix_lanes = __ballot_sync(kFullWarpMask, has_prefix != 0);
    const bool is_included = (prefix_lanes & ((1u << threadIdx.x % kWarpSize) - 1)) == 0;
    return {warp_reduce_sum(is_included ? sum : 0, width), prefix_lanes != 0 ? 1.0f : 0.0f};
  }
};

__device__ inline float warp_inclusive_sum(float value) {
#pragma unroll
  for (int offset = 1; offset < kWarpSize; offset *= 2) {
    const float lower_sum = __shfl_up_sync(kFullWarpMask, value, offset);
    if (threadIdx.x % kWarpSize >= offset) value += lower_sum;
  }
  return value;
}

// Returns the exclusive prefix of this block's tile. The tag `first_tag` marks a tile's sum, and
// `first_tag + 1` its inclusive prefix. Blocks start in index order, so every polled tile is
// running or complete.
template <int WindowSize>
__device__ float look_back(SyncBuffer sync_buffer, float tile_sum) {
  __shared__ LookbackAggregate temp_storage[2][kWarpSize];
  if (threadIdx.x == 0) sync_buffer.partials[blockIdx.x].publish(tile_sum, sync_buffer.first_tag);
  LookbackAggregate total{};
  for (int nearest_tile = blockIdx.x - 1, buffer_index = 0;
       total.has_prefix == 0 && nearest_tile >= 0; nearest_tile -= WindowSize, buffer_index ^= 1) {
    const int tile_index = nearest_tile - static_cast<int>(threadIdx.x);
    LookbackAggregate window{};
    if (threadIdx.x < WindowSize && tile_index >= 0)
      window.has_prefix =
          sync_buffer.partials[tile_index].poll(window.sum, sync_buffer.first_tag, 1);
    window = block_reduce(window, WindowSize / kWarpSize, temp_storage[buffer_index]);
    total = {total.sum + window.sum, window.has_prefix};
  }
  if (threadIdx.x == 0)
    sync_buffer.partials[blockIdx.x].publish(total.sum + tile_sum, sync_buffer.first_tag + 1);
  return total.sum;
}

template <int BlockThreads, int VecsPerThread, int WindowSize>
__global__ void __launch_bounds__(BlockThreads)
    scan_kernel(const float* input, float* output, long n, SyncBuffer sync_buffer,
                int prefetch_tiles) {
  constexpr int kWarpCount = BlockThreads / kWarpSize;
  constexpr int kTileSize = BlockThreads * VecsPerThread * 4;
  constexpr int kWarpStride = kWarpSize * 4;
  __shared__ float warp_sums[kWarpCount];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const long first = long{blockIdx.x} * kTileSize + warp * VecsPerThread * kWarpStride + lane * 4;
  const bool is_full_tile = (blockIdx.x + 1L) * kTileSize <= n && is_aligned(input);

  Vec<float, 4> vecs[VecsPerThread];
  if (is_full_tile) {
#pragma unroll
    for (int i = 0; i < VecsPerThread; ++i) vecs[i] = load_vec<4>(input + first + i * kWarpStride);
  } else {
#pragma unroll
    for (int i = 0; i < VecsPerThread; ++i)
      vecs[i] = load_scalars<4>(input + first + i * kWarpStride, n - first - i * kWarpStride);
  }
  // Prefetch a later block's tile into L2, so that its sum is published sooner and its successors
  // wait less.
  if (prefetch_tiles > 0) {
    for (int line_offset = threadIdx.x * 32; line_offset < kTileSize;
         line_offset += BlockThreads * 32) {
      const long index = (long{blockIdx.x} + prefetch_tiles) * kTileSize + line_offset;
      if (index < n) prefetch_l2(input + index);
    }
  }
  if (threadIdx.x == 0 && gridDim.x > 1) prefetch_l2(sync_buffer.partials + blockIdx.x);

  float warp_sum = 0;
#pragma unroll
  for (auto& [elements] : vecs) {
#pragma unroll
    for (int i = 1; i < 4; ++i) elements[i] += elements[i - 1];
    const float inclusive_sum = warp_inclusive_sum(elements[3]);
    const float lower_sum = __shfl_up_sync(kFullWarpMask, inclusive_sum, 1);
    const float prefix = warp_sum + (lane == 0 ? 0 : lower_sum);
    warp_sum += __shfl_sync(kFullWarpMask, inclusive_sum, kWarpSize - 1);
#pragma unroll
    for (float& value : elements) value += prefix;
  }
  if (lane == 0) warp_sums[warp] = warp_sum;
  __syncthreads();

  float prefix = 0, tile_sum = 0;
#pragma unroll
  for (int other_warp = 0; other_warp < kWarpCount; ++other_warp) {
    if (other_warp == warp) prefix = tile_sum;
    tile_sum += warp_sums[other_warp];
  }
  if (gridDim.x > 1) prefix += look_back<WindowSize>(sync_buffer, tile_sum);
#pragma unroll
  for (int i = 0; i < VecsPerThread; ++i) {
#pragma unroll
    for (float& value : vecs[i].elements) value += prefix;
    store_vec_guarded(output + first + i * kWarpStride, vecs[i], n - first - i * kWarpStride);
  }
}

template <int BlockThreads, int VecsPerThread, int WindowSize = BlockThreads>
void launch_scan(const float* input, float* output, long n, int prefetch_tiles) {
  const long tile_count = ceil_div(n, BlockThreads * VecsPerThread * 4);
  scan_kernel<BlockThreads, VecsPerThread, WindowSize><<<tile_count, BlockThreads>>>(
      input, output, n, SyncBuffer::reserve(tile_count, 2), prefetch_tiles);
}

}  // namespace kernels

void solve(const float* input, float* output, long n) {
  if (n <= 1 << 11) return kernels::launch_scan<512, 1>(input, output, n, 0);
  if (n <= 1 << 19) return kernels::launch_scan<256, 4>(input, output, n, 0);
  if (n <= 1 << 22) return kernels::launch_scan<256, 8>(input, output, n, 0);
  kernels::launch_scan<128, 16, 32>(input, output, n, 128);
}
