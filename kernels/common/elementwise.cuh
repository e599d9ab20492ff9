// Computes output[i] = op(inputs[i]...) at memory bandwidth. Each thread processes one 16-byte
// vector: many small blocks keep the GPU's concurrent accesses close together, which maximizes DRAM
// throughput. An op with much arithmetic can raise VecsPerThread to keep more loads in flight.
#pragma once

#include "common/launch.cuh"
#include "common/memory.cuh"

namespace kernels {

constexpr int kElementwiseThreads = 256;

template <int VecsPerThread>
__host__ __device__ long get_vec_thread_count(const PeeledRange<long>& range) {
  return ceil_div(range.vec_count, VecsPerThread * kWarpSize) * kWarpSize;
}

template <int VecsPerThread, bool SameAlignment, class Op, class T, class... Inputs>
__global__ void __launch_bounds__(kElementwiseThreads)
    elementwise_kernel(Op op, PeeledRange<long> range, T* output, const Inputs*... inputs) {
  constexpr int kVecSize = kMaxVecSize<T>;
  const auto load = [](const T* source) {
    return SameAlignment ? load_vec<kVecSize>(source) : load_scalars<kVecSize>(source);
  };
  const auto apply = [op](auto... vecs) {
    Vec<T, kVecSize> result;
#pragma unroll
    for (int i = 0; i < kVecSize; ++i) result.elements[i] = op(vecs.elements[i]...);
    return result;
  };
  const long thread_index = long{blockIdx.x} * kElementwiseThreads + threadIdx.x;
  const long first_vec =
      thread_index * VecsPerThread - threadIdx.x % kWarpSize * (VecsPerThread - 1);
  const long peeled_index = thread_index - get_vec_thread_count<VecsPerThread>(range);
  if (first_vec < range.vec_count) {
    const auto is_valid = [&](int i) {
      return i == 0 || first_vec + i * kWarpSize < range.vec_count;
    };
    const auto get_offset = [&](int i) {
      return range.head_count + (first_vec + i * kWarpSize) * kVecSize;
    };
    Vec<T, kVecSize> results[VecsPerThread];
#pragma unroll
    for (int i = 0; i < VecsPerThread; ++i)
      results[i] = apply(load(inputs + get_offset(is_valid(i) ? i : 0))...);
#pragma unroll
    for (int i = 0; i < VecsPerThread; ++i) {
      if (is_valid(i)) store_vec(output + get_offset(i), results[i]);
    }
  } else if (peeled_index >= 0 && peeled_index < range.peeled_count) {
    // A separate warp processes the peeled elements, so that no thread incurs the memory latency
    // twice.
    const long index = range.get_position(peeled_index);
    output[index] = op(inputs[index]...);
  }
}

template <int VecsPerThread = 1, class Op, class T, class... Inputs>
void launch_elementwise(Op op, long count, T* output, const Inputs*... inputs) {
  const PeeledRange<long> range = peel_range<kMaxVecSize<T>>(output, count);
  const long block_count = ceil_div(get_vec_thread_count<VecsPerThread>(range) + range.peeled_count,
                                    kElementwiseThreads);
  const auto kernel = (have_same_alignment(output, inputs) && ...)
                          ? elementwise_kernel<VecsPerThread, true, Op, T, Inputs...>
                          : elementwise_kernel<VecsPerThread, false, Op, T, Inputs...>;
  kernel<<<block_count, kElementwiseThreads>>>(op, range, output, inputs...);
}

}  // namespace kernels
