// Row kernels for a `cols` that is a multiple of the vector size, which can be 1, so that no
// element is peeled. They need a fraction of the instructions of rows.cuh, and have registers left
// to load the per-column parameters together with the row. A small input therefore takes little
// more than the latency of one load.
#pragma once

#include "common/rows.cuh"

namespace kernels {

constexpr int kAlignedBlockThreads = 128;

template <Scope RowScope, int VecSize, int ItemsPerThread, class T, class Op>
__global__ void __launch_bounds__(kMaxResidentThreads)
    map_aligned_rows_kernel(const T* input, T* output, int rows, int cols, int threads_per_row_log2,
                            Op op) {
  RowFragment<T, VecSize, ItemsPerThread / VecSize, int, true> fragment;
  int row = blockIdx.x, thread_index = threadIdx.x;
  if constexpr (RowScope == Scope::warp) {
    fragment.stride = 1 << threads_per_row_log2;
    row = (row * kAlignedBlockThreads + threadIdx.x) >> threads_per_row_log2;
    thread_index &= fragment.stride - 1;
  }
  const unsigned count = RowScope == Scope::warp && row >= rows ? 0 : cols;
  fragment.range = {0, static_cast<int>(count / VecSize), 0, static_cast<int>(count)};
  fragment.load(input + row * cols, thread_index, false, Op::kPadding);
  op.template apply<true>(fragment, output + row * cols, [&](auto thread_aggregate) {
    __shared__ decltype(thread_aggregate) temp_storage[kWarpSize];
    return RowScope == Scope::warp
               ? thread_aggregate.warp_reduce(fragment.stride)
               : block_reduce(thread_aggregate, blockDim.x / kWarpSize, temp_storage);
  });
}

template <int VecSize, int ItemsPerThread, class T, class Op>
void launch_aligned_rows(const RowArgs<T>& args, Op op) {
  const long thread_count = ceil_div(args.cols, ItemsPerThread);
  if (thread_count > kWarpSize) {
    map_aligned_rows_kernel<Scope::block, VecSize, ItemsPerThread>
        <<<args.rows, round_up(thread_count, kWarpSize)>>>(args.input, args.output, args.rows,
                                                           args.cols, 0, op);
    return;
  }
  const int threads_per_row = std::bit_ceil<unsigned>(thread_count);
  map_aligned_rows_kernel<Scope::warp, VecSize, ItemsPerThread>
      <<<ceil_div(args.rows * threads_per_row, kAlignedBlockThreads), kAlignedBlockThreads>>>(
          args.input, args.output, args.rows, args.cols,
          std::countr_zero<unsigned>(threads_per_row), op);
}

// Returns the number of elements per SM up to which these kernels are the fastest. The constants
// here and in select_aligned_items_per_thread() were fitted to 255 shapes on an H200.
template <int VecSize, class T, class Op>
long get_max_aligned_elements_per_sm(long cols) {
  if (cols > 12288) return 0;
  if (VecSize >= 4 && cols == VecSize) return 1 << 22;
  if (VecSize == kMaxVecSize<T>) {
    if (sizeof(T) == 4) return cols <= 4096 ? 131072 : 32768;
    const bool is_near_power_of_two = cols >= 0.85 * std::bit_ceil<unsigned>(cols);
    return cols > 48 && cols <= 1024 && is_near_power_of_two ? 131072 : 16384;
  }
  if (cols <= 128) return 5000 * VecSize * VecSize;
  return Op::kHasColumnParams ? 32768 * ceil_div(VecSize, 2) : 4096 * VecSize;
}

// Fewer items shorten each thread's dependency chain; more items amortize the reduction.
inline int select_aligned_items_per_thread(int vec_size, long cols, long elements_per_sm) {
  if (vec_size == 8) {
    const long max_cols = elements_per_sm <= 8192 ? 4096 : 2048;
    return cols == 8 || (elements_per_sm <= 16384 && cols <= max_cols) ? 8 : 16;
  }
  if (cols <= (vec_size == 1 ? 128 : 4 * vec_size)) return 4;
  if (elements_per_sm <= 1024 && (cols <= 128 || (cols > 256 && cols <= 2048))) return 4;
  const long max_cols = vec_size == 1 ? 768 : 64;
  return cols <= (elements_per_sm <= 4096 ? 4096 : max_cols) ? 8 : 16;
}

template <int VecSize, class T, class Op>
bool try_launch_with_vec_size(const RowArgs<T>& args, Op op) {
  const long elements_per_sm = ceil_div(args.rows * args.cols, get_sm_count());
  if (elements_per_sm > get_max_aligned_elements_per_sm<VecSize, T, Op>(args.cols)) return false;
  const int items_per_thread = select_aligned_items_per_thread(VecSize, args.cols, elements_per_sm);
  const auto launch = items_per_thread == 16 ? launch_aligned_rows<VecSize, 16, T, Op>
                      : items_per_thread == 8
                          ? launch_aligned_rows<VecSize, 8, T, Op>
                          : launch_aligned_rows<VecSize, std::max(4, VecSize), T, Op>;
  launch(args, op);
  return true;
}

// Returns false, without launching, if another kernel is faster for this shape.
template <class T, class Op>
bool try_launch_aligned_rows(const RowArgs<T>& args, Op op) {
  constexpr int kVecSize = kMaxVecSize<T>;
  bool aligned = is_aligned(args.input) && is_aligned(args.output);
  if constexpr (Op::kHasColumnParams) aligned &= op.has_aligned_params();
  if (aligned && args.cols % kVecSize == 0) return try_launch_with_vec_size<kVecSize>(args, op);
  if (aligned && args.cols % (kVecSize / 2) == 0)
    return try_launch_with_vec_size<kVecSize / 2>(args, op);
  return try_launch_with_vec_size<1>(args, op);
}

}  // namespace kernels
