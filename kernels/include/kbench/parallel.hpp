// Loops and reductions that run on the GPU under nvcc and on every CPU core otherwise. Their
// bodies are lambdas written as `[=] KBENCH_FN(Index i) { ... }`.
#pragma once

#include <cmath>
#include <memory>

#ifdef __CUDACC__
#include "parallel_gpu.cuh"
#else
#include "parallel_cpu.hpp"
#endif

namespace kbench {
inline namespace KBENCH_TARGET {

// Owns scratch memory on the device. A lambda captures the pointer that get() returns.
template <class T>
using Array = std::unique_ptr<T, void (*)(void*)>;

template <class T>
Array<T> make_array(Index count) {
  return {static_cast<T*>(backend::allocate(count * sizeof(T))), backend::release};
}

// Calls function(i) for each i in [0, count).
using backend::for_each;

struct Sum {
  template <class T>
  KBENCH_FN T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

// Unlike fmax, this propagates NaN.
struct Max {
  KBENCH_FN double operator()(double a, double b) const { return a > b || std::isnan(a) ? a : b; }
};

namespace backend {

template <class T>
struct MatrixAccessor {
  const T* data;
  Index cols;
  KBENCH_FN T operator()(Index row, Index col) const { return data[row * cols + col]; }
};

template <class F>
struct SingleRowAdapter {
  F term;
  KBENCH_FN auto operator()(Index /*row*/, Index col) const { return term(col); }
};

}  // namespace backend

// For each row, merges term(row, col) over its columns, in no fixed order.
template <class T, class Merge, class F>
Array<T> reduce_rows(Index rows, Index cols, T identity, Merge merge, F term) {
  const Index chunk_count = backend::get_chunks_per_row(rows, cols);
  Array<T> chunk_results = make_array<T>(rows * chunk_count);
  backend::reduce_chunks(chunk_results.get(), rows, cols, chunk_count, identity, term, merge);
  if (chunk_count == 1) return chunk_results;
  Array<T> row_results = make_array<T>(rows);
  backend::reduce_chunks(row_results.get(), rows, chunk_count, 1, identity,
                         backend::MatrixAccessor<T>{chunk_results.get(), chunk_count}, merge);
  return row_results;
}

// Merges term(i) over [0, count), and copies the result to the host.
template <class T, class Merge, class F>
T reduce(Index count, T identity, Merge merge, F term) {
  const Array<T> result =
      reduce_rows(1, count, identity, merge, backend::SingleRowAdapter<F>{term});
  backend::copy_to_host(&identity, result.get(), sizeof identity);
  return identity;
}

}  // namespace KBENCH_TARGET
}  // namespace kbench
