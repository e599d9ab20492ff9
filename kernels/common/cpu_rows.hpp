// CPU template for operations that reduce each row and then map its elements. Rows are processed in
// chunks that fit in L1. Threads are distributed over rows if there are enough rows, and otherwise
// over the chunks of one row.
#pragma once

#include <omp.h>

#include <Eigen/Core>
#include <algorithm>
#include <vector>

namespace kernels {

constexpr long kChunkSize = 2048;
// For fewer elements, waking the OpenMP threads takes longer than the work.
constexpr long kMinParallelElements = 16384;

// Stack-allocated array of up to kChunkSize floats.
using FloatChunk = Eigen::Array<float, Eigen::Dynamic, 1, 0, kChunkSize>;

template <class T>
auto make_view(T* data, long count) {
  using Array = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data, count);
}

// Eigen 3.4 converts f16 one element at a time, so this function converts full SIMD packets itself.
template <class To, class From>
void convert_elements(To* destination, const From* source, long count) {
  long index = 0;
#ifdef EIGEN_HAS_FP16_C
  using namespace Eigen::internal;
  if constexpr (std::is_same_v<From, Eigen::half>) {
    for (; index + 8 <= count; index += 8)
      pstoreu(destination + index, half2float(ploadu<Packet8h>(source + index)));
  } else if constexpr (std::is_same_v<To, Eigen::half>) {
    for (; index + 8 <= count; index += 8)
      pstoreu(destination + index, float2half(ploadu<Packet8f>(source + index)));
  }
#endif
  make_view(destination + index, count - index) =
      make_view(source + index, count - index).template cast<To>();
}

template <class T>
FloatChunk load_floats(const T* data, long count) {
  FloatChunk values(count);
  convert_elements(values.data(), data, count);
  return values;
}

// Calls function(first, count) for each chunk of [0, total_count).
template <class Function>
void for_each_chunk(long total_count, bool is_parallel, Function function) {
  const auto run_chunk = [&](long first) {
    function(first, std::min(kChunkSize, total_count - first));
  };
  if (!is_parallel || total_count < kMinParallelElements) {
    for (long first = 0; first < total_count; first += kChunkSize) run_chunk(first);
    return;
  }
#pragma omp parallel for
  for (long first = 0; first < total_count; first += kChunkSize) run_chunk(first);
}

// reduce(chunk) returns an aggregate that has merge(). map(chunk, row_aggregate, first_col) returns
// the chunk's outputs.
template <class T, class Reduce, class Map>
void map_rows(const T* input, T* output, long rows, long cols, Reduce reduce, Map map) {
  using Aggregate = decltype(reduce(FloatChunk()));
  const bool is_row_parallel = rows >= 4L * omp_get_max_threads() || cols < kMinParallelElements;
  const auto process_row = [&](long row, std::vector<Aggregate>& partials) {
    const T* row_input = input + row * cols;
    for_each_chunk(cols, !is_row_parallel, [&](long first, long count) {
      partials[first / kChunkSize] = reduce(load_floats(row_input + first, count));
    });
    Aggregate row_aggregate = partials[0];
    for (std::size_t i = 1; i < partials.size(); ++i) row_aggregate.merge(partials[i]);
    for_each_chunk(cols, !is_row_parallel, [&](long first, long count) {
      const FloatChunk results = map(load_floats(row_input + first, count), row_aggregate, first);
      convert_elements(output + row * cols + first, results.data(), count);
    });
  };
  std::vector<Aggregate> partials((cols + kChunkSize - 1) / kChunkSize);
  if (!is_row_parallel || rows * cols < kMinParallelElements) {
    for (long row = 0; row < rows; ++row) process_row(row, partials);
    return;
  }
#pragma omp parallel for firstprivate(partials)
  for (long row = 0; row < rows; ++row) process_row(row, partials);
}

}  // namespace kernels
