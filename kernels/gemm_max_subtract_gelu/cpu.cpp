// Eigen's multithreaded, cache-blocked GEMM, followed by the epilogue, whose cost is small in
// comparison.
#include <Eigen/Core>
#include <cmath>

void solve(const float* x, const float* weight, const float* bias, float* output, long batch,
           long in_features, long out_features, int max_dim) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using View = Eigen::Map<const Matrix>;
  Matrix y = View(x, batch, in_features) * View(weight, out_features, in_features).transpose();
  y.rowwise() += View(bias, 1, out_features).row(0);
  const Eigen::internal::scalar_max_op<float, float, Eigen::PropagateNaN> max_op;
  Matrix maxima =
      max_dim == 0 ? Matrix(y.colwise().redux(max_op)) : Matrix(y.rowwise().redux(max_op));
  maxima.colwise() -= maxima.rowwise().mean().eval();
  Eigen::Map<Matrix>(output, maxima.rows(), maxima.cols()) =
      maxima.unaryExpr([](float v) { return 0.5F * v * (1 + std::erf(v * 0.70710678F)); });
}
