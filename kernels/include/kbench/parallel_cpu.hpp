// The CPU backend of parallel.hpp, which uses OpenMP.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "types.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {
namespace backend {

// For fewer elements, waking the threads costs more than the loop.
inline constexpr Index kMinParallelCount = 8192;

inline void* allocate(std::size_t byte_count) { return ::operator new(byte_count); }
inline void release(void* data) { ::operator delete(data); }
inline void copy_to_host(void* destination, const void* source, std::size_t byte_count) {
  memcpy(destination, source, byte_count);
}

template <class F>
void for_each(Index count, F function) {
#pragma omp parallel for if (count > kMinParallelCount)
  for (Index i = 0; i < count; ++i) function(i);
}

inline Index get_chunks_per_row(Index rows, Index cols) {
  return std::clamp<Index>(omp_get_max_threads() / rows, 1, cols / kMinParallelCount + 1);
}

// Splits each row into `chunk_count` chunks, and writes the reduction of each chunk to `results`.
template <class T, class F, class Merge>
void reduce_chunks(T* results, Index rows, Index cols, Index chunk_count, T identity, F term,
                   Merge merge) {
  const Index chunk_size = (cols + chunk_count - 1) / chunk_count;
#pragma omp parallel for if (rows * cols > kMinParallelCount)
  for (Index chunk = 0; chunk < rows * chunk_count; ++chunk) {
    const Index row = chunk / chunk_count;
    const Index begin = chunk % chunk_count * chunk_size;
    const Index end = std::min(begin + chunk_size, cols);
    T accumulator = identity;
    for (Index col = begin; col < end; ++col) accumulator = merge(accumulator, term(row, col));
    results[chunk] = accumulator;
  }
}

}  // namespace backend
}  // namespace KBENCH_TARGET
}  // namespace kbench
