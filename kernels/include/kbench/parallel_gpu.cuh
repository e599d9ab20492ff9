// The GPU backend of parallel.hpp. All work is queued on the default stream.
#pragma once

#include <new>

#include "types.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {
namespace backend {

inline constexpr int kBlockSize = 256;
inline constexpr Index kMaxBlockCount = 1 << 16;
// This many blocks fill a large GPU, and one block can still merge their results.
inline constexpr Index kReduceBlockCount = 1024;

inline Index clamp_max(Index value, Index limit) { return value < limit ? value : limit; }

inline void* allocate(size_t byte_count) {
  void* data = nullptr;
  if (cudaMallocAsync(&data, byte_count, nullptr) != cudaSuccess) throw std::bad_alloc();
  return data;
}

inline void release(void* data) { cudaFreeAsync(data, nullptr); }

inline void copy_to_host(void* destination, const void* source, size_t byte_count) {
  cudaMemcpy(destination, source, byte_count, cudaMemcpyDeviceToHost);
}

template <class F>
__global__ void for_each_kernel(Index count, F function) {
  const Index stride = Index{gridDim.x} * kBlockSize;
  for (Index i = Index{blockIdx.x} * kBlockSize + threadIdx.x; i < count; i += stride) function(i);
}

template <class F>
void for_each(Index count, F function) {
  for_each_kernel<<<clamp_max(count / kBlockSize + 1, kMaxBlockCount), kBlockSize>>>(count,
                                                                                     function);
}

inline Index get_chunks_per_row(Index rows, Index cols) {
  return clamp_max((kReduceBlockCount + rows - 1) / rows, cols / (8 * kBlockSize) + 1);
}

template <class T, class F, class Merge>
__global__ void __launch_bounds__(kBlockSize)
    reduce_kernel(T* results, Index rows, Index cols, Index chunk_count, T identity, F term,
                  Merge merge) {
  __shared__ alignas(T) unsigned char storage[kBlockSize * sizeof(T)];
  T* partial_results = reinterpret_cast<T*>(storage);
  for (Index chunk = blockIdx.x; chunk < rows * chunk_count; chunk += gridDim.x) {
    const Index row = chunk / chunk_count;
    T accumulator = identity;
    for (Index col = chunk % chunk_count * blockDim.x + threadIdx.x; col < cols;
         col += chunk_count * blockDim.x) {
      accumulator = merge(accumulator, term(row, col));
    }
    for (unsigned offset = blockDim.x / 2; offset > 0; offset /= 2) {
      if (threadIdx.x >= offset && threadIdx.x < 2 * offset)
        partial_results[threadIdx.x] = accumulator;
      __syncthreads();
      if (threadIdx.x < offset)
        accumulator = merge(accumulator, partial_results[threadIdx.x + offset]);
    }
    if (threadIdx.x == 0) results[chunk] = accumulator;
    __syncthreads();
  }
}

// Splits each row into `chunk_count` chunks, and writes the reduction of each chunk to `results`.
template <class T, class F, class Merge>
void reduce_chunks(T* results, Index rows, Index cols, Index chunk_count, T identity, F term,
                   Merge merge) {
  int thread_count = 1;
  while (thread_count < kBlockSize && thread_count < cols) thread_count *= 2;
  reduce_kernel<<<clamp_max(rows * chunk_count, kMaxBlockCount), thread_count>>>(
      results, rows, cols, chunk_count, identity, term, merge);
}

}  // namespace backend
}  // namespace KBENCH_TARGET
}  // namespace kbench
