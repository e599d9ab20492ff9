// The f16 and bf16 Collective for warp_specialized.cuh, with output tiles of 128 × 64, 128 or 256.
// TMA swizzles the operands as it loads them, so they are read in place. Only an operand whose rows
// are not 16-byte aligned is copied first.
#pragma once

#include <stdexcept>
#include <string>

#include "common/gemm/arguments.cuh"
#include "common/gemm/warp_specialized.cuh"
#include "common/memory.cuh"

namespace kernels::gemm {

constexpr int kMaxTileN = 4 * kTmaBoxCols;

template <class T, int TileN>
struct Collective16Bit {
  static constexpr int kBoxCount = TileN / kTmaBoxCols;
  static constexpr int kABytes = kTileBytes, kBBytes = kBoxCount * kTmaBoxBytes;
  static constexpr int kStages = (192 << 10) / (kABytes + kBBytes);

  CUtensorMap a, b;
  T* c;
  long m, n;
  // Split-K workspace, which is unused if TileN is kMaxTileN.
  float4* partials;
  unsigned* arrival_counters;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __device__ void load_a(TmaDestination destination, int tile_m, int k_tile) const {
    tma_load_2d(destination, a, tile_m * kTileM, k_tile * kTileK);
  }

  __device__ void load_b(TmaDestination destination, int tile_n, int k_tile, int half_index) const {
    for (int box = half_index; box < kBoxCount; box += 2) {
      tma_load_2d({destination.smem_address + box * kTmaBoxBytes, destination.barrier,
                   destination.multicast_mask},
                  b, k_tile * kTileK, tile_n * TileN + box * kTmaBoxCols);
    }
  }

  __device__ void compute_tile(Pipeline<Collective16Bit>& pipeline, int tile_m, int tile_n,
                               int k_tile_count) const {
    Accumulators<TileN> accumulators{};
    int previous_stage = 0;
    accumulators.fence_registers();
    for (int k_tile = 0; k_tile < k_tile_count; ++k_tile) {
      pipeline.consumer_wait();
      wgmma_fence();
      wgmma_n_major<T>(accumulators, pipeline.get_a_address() + get_warpgroup_offset_bytes(),
                       pipeline.get_b_address(), k_tile > 0);
      wgmma_commit_and_wait<1>();
      if (k_tile > 0) pipeline.consumer_release(previous_stage);
      previous_stage = pipeline.advance();
    }
    wgmma_wait_group<0>();
    pipeline.consumer_release(previous_stage);
    accumulators.fence_registers();
    const long row_offset = long{tile_m} * kTileM + get_accumulator_row();
    if constexpr (TileN < kMaxTileN) {
      if (gridDim.y > 1 && !reduce_split_k(accumulators, row_offset < m)) return;
    }
    store_tile(accumulators, row_offset, long{tile_n} * TileN);
  }

 private:
  // Returns true in the last block to arrive for this tile, whose `accumulators` then contain the
  // sum over all splits.
  __device__ bool reduce_split_k(Accumulators<TileN>& accumulators, bool is_valid_row) const {
    constexpr int kVecCount = TileN / 8;
    __shared__ bool is_last;
    float4* thread_partials =
        partials + blockIdx.x * gridDim.y * kVecCount * kConsumerThreads + threadIdx.x;
    const auto get_partial = [&](int split_index, int i) {
      return thread_partials + (split_index * kVecCount + i) * kConsumerThreads;
    };
#pragma unroll
    for (int i = 0; i < kVecCount; ++i) {
      const float* values = accumulators.values + 4 * i;
      if (is_valid_row) *get_partial(blockIdx.y, i) = {values[0], values[1], values[2], values[3]};
    }
    sync_consumers();
    if (threadIdx.x == 0) is_last = thread_arrive_is_last(arrival_counters + blockIdx.x, gridDim.y);
    sync_consumers();
    if (!is_last) return false;
    accumulators = {};
#pragma unroll(32 / kVecCount)
    for (int split_index = 0; is_valid_row && split_index < gridDim.y; ++split_index) {
#pragma unroll
      for (int i = 0; i < kVecCount; ++i) {
        const float4 partial = __ldcg(get_partial(split_index, i));
        float* values = accumulators.values + 4 * i;
        values[0] += partial.x, values[1] += partial.y, values[2] += partial.z,
            values[3] += partial.w;
      }
    }
    return true;
  }

  // Adjacent lanes exchange pairs of elements, so that four lanes write a full 32-byte sector.
  __device__ void store_tile(const Accumulators<TileN>& accumulators, long row,
                             long col_offset) const {
    const bool is_odd_lane = threadIdx.x % 2 != 0;
    const int thread_col = threadIdx.x % 4 / 2 * 4 + (is_odd_lane ? 8 : 0);
    const bool is_vectorized = n % 4 == 0 && is_aligned(c);
#pragma unroll
    for (int row_half = 0; row_half < 2; ++row_half, row += 8) {
      const int cols = row < m ? min(n - col_offset, long{TileN}) - thread_col : 0;
      T* destination = c + row * n + col_offset + thread_col;
#pragma unroll
      for (int x = 0; x < TileN; x += 16) {
        const auto pack_pair = [&](int i) {
          const Vec<T, 2> pair{accumulators.values[i + 2 * row_half],
                               accumulators.values[i + 2 * row_half + 1]};
          return reinterpret_cast<const unsigned&>(pair);
        };
        const unsigned low_pair = pack_pair(x / 2), high_pair = pack_pair(x / 2 + 4);
        const unsigned received =
            __shfl_xor_sync(kFullWarpMask, is_odd_lane ? low_pair : high_pair, 1);
        const uint2 bits{is_odd_lane ? received : low_pair, is_odd_lane ? high_pair : received};
        if (is_vectorized) {
          if (x < cols) *reinterpret_cast<uint2*>(destination + x) = bits;
        } else {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            if (x + i < cols)
              destination[x + i] = reinterpret_cast<const Vec<T, 4>&>(bits).elements[i];
          }
        }
      }
    }
  }
#endif
};

constexpr int kAlignRowsBlockThreads = 256;

// Copies a matrix to a zero-padded one with a row pitch of `vecs_per_row` vectors.
template <class T>
__global__ void align_rows_kernel(const T* source, T* destination, long rows, long cols,
                                  unsigned vecs_per_row) {
  constexpr int kVecSize = kMaxVecSize<T>;
  const long vec_index = long{blockIdx.x} * kAlignRowsBlockThreads + threadIdx.x;
  const long row = vec_index / vecs_per_row, col = vec_index % vecs_per_row * kVecSize;
  if (row < rows)
    store_vec(destination + vec_index * kVecSize,
              load_scalars<kVecSize>(source + row * cols + col, cols - col));
}

template <class T>
bool has_aligned_rows(const T* matrix, long cols) {
  return is_aligned(matrix) && cols % kMaxVecSize<T> == 0;
}

// Returns a TMA descriptor for boxes of `box_rows` rows of 128 bytes. If the rows of `matrix` are
// unaligned, the descriptor refers to an aligned copy in `workspace`.
template <class T>
CUtensorMap make_tensor_map(const T* matrix, long rows, long cols, unsigned box_rows,
                            Workspace& workspace) {
  static const auto encode = [] {
    void* address = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &address, 12000, cudaEnableDefault);
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(address);
  }();
  long pitch = cols;
  if (!has_aligned_rows(matrix, cols)) {
    pitch = round_up(cols, kTmaBoxCols);
    const long vecs_per_row = pitch / kMaxVecSize<T>;
    T* aligned = workspace.reserve<T>(rows * pitch);
    align_rows_kernel<<<ceil_div(rows * vecs_per_row, kAlignRowsBlockThreads),
                        kAlignRowsBlockThreads>>>(matrix, aligned, rows, cols, vecs_per_row);
    matrix = aligned;
  }
  const cuuint64_t sizes[]{static_cast<cuuint64_t>(cols), static_cast<cuuint64_t>(rows)};
  const cuuint64_t pitch_bytes = pitch * sizeof(T);
  const cuuint32_t box_sizes[]{kTmaBoxCols, box_rows}, element_strides[]{1, 1};
  CUtensorMap map;
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, const_cast<T*>(matrix), sizes, &pitch_bytes,
             box_sizes, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw std::runtime_error("cuTensorMapEncodeTiled failed with CUresult " +
                             std::to_string(status));
  }
  return map;
}

template <int TileN, class T>
void launch_wgmma_16bit(const CUtensorMap& a, const CUtensorMap& b, T* c, long m, long n,
                        TileScheduler scheduler) {
  static Workspace partials, arrival_counters;
  Collective16Bit<T, TileN> collective{a, b, c, m, n};
  if (scheduler.split_k > 1) {
    collective.partials = partials.reserve<float4>(get_sm_count() * kTileM * TileN / 4);
    collective.arrival_counters = arrival_counters.reserve<unsigned>(get_sm_count());
  }
  launch_warp_specialized(collective, scheduler);
}

}  // namespace kernels::gemm
