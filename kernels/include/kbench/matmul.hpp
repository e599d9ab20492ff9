// Matrix products for references, in fp64: by cuBLAS on the GPU and by Eigen on the CPU.
#pragma once

#include "reference.hpp"

#ifdef __CUDACC__
#include <cublas_v2.h>

#include <stdexcept>
#else
#include <Eigen/Core>
#endif

namespace kbench {
inline namespace KBENCH_TARGET {
namespace backend {

// c (m × n) = a (m × k) · transpose of b (n × k). All are row-major.
inline void multiply_transposed(const double* a, const double* b, double* c, Index m, Index k,
                                Index n) {
#ifdef __CUDACC__
  static cublasHandle_t handle = nullptr;
  const double alpha = 1, beta = 0;
  cublasStatus_t status = handle == nullptr ? cublasCreate(&handle) : CUBLAS_STATUS_SUCCESS;
  if (status == CUBLAS_STATUS_SUCCESS) {
    status =
        cublasDgemm_64(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &alpha, b, k, a, k, &beta, c, n);
  }
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
#else
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(c, m, n).noalias() =
      Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, n, k).transpose();
#endif
}

// Returns the row-major `rows` × `k` matrix of get_element(row, i).
template <class ElementFunction>
Array<double> materialize_matrix(Index rows, Index k, ElementFunction get_element) {
  Array<double> values = make_array<double>(rows * k);
  double* value = values.get();
  for_each(rows * k, [=] KBENCH_FN(Index i) { value[i] = get_element(i / k, i % k); });
  return values;
}

// Squares `values` in place, and returns the number of nonzero elements in each row.
inline Array<double> square_and_count_nonzeros(double* values, Index rows, Index k) {
  Array<double> nonzero_counts = reduce_rows(
      rows, k, 0.0, Sum{},
      [=] KBENCH_FN(Index row, Index i) { return values[row * k + i] == 0 ? 0.0 : 1.0; });
  for_each(rows * k, [=] KBENCH_FN(Index i) { values[i] *= values[i]; });
  return nonzero_counts;
}

}  // namespace backend

// For each (row, col), the sum over i < k of a(row, i) · b(col, i).
class Product {
 public:
  // A non-owning view of the product, which lambdas can capture by value.
  struct Accessor {
    const double *sums, *squares, *row_nonzeros, *col_nonzeros;
    Index n;

    KBENCH_FN Terms operator()(Index row, Index col) const {
      return {sums[row * n + col], squares[row * n + col],
              fmin(row_nonzeros[row], col_nonzeros[col])};
    }
  };

  template <class A, class B>
  Product(Index m, Index k, Index n, A a, B b)
      : n_(n), sums_(make_array<double>(m * n)), squares_(make_array<double>(m * n)) {
    const Array<double> a_values = backend::materialize_matrix(m, k, a);
    const Array<double> b_values = backend::materialize_matrix(n, k, b);
    backend::multiply_transposed(a_values.get(), b_values.get(), sums_.get(), m, k, n);
    row_nonzeros_ = backend::square_and_count_nonzeros(a_values.get(), m, k);
    col_nonzeros_ = backend::square_and_count_nonzeros(b_values.get(), n, k);
    backend::multiply_transposed(a_values.get(), b_values.get(), squares_.get(), m, k, n);
  }

  [[nodiscard]] Accessor elements() const {
    return {sums_.get(), squares_.get(), row_nonzeros_.get(), col_nonzeros_.get(), n_};
  }

 private:
  Index n_;
  Array<double> sums_, squares_;
  Array<double> row_nonzeros_{nullptr, backend::release}, col_nonzeros_{nullptr, backend::release};
};

}  // namespace KBENCH_TARGET
}  // namespace kbench
