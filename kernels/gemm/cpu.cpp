// Eigen's multithreaded, cache-blocked GEMM in f32.
#include <Eigen/Core>

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void solve(const KBENCH_T* a, const KBENCH_T* b, KBENCH_T* c, long m, long k, long n) {
  const Eigen::Ref<const Matrix<float>> a_f32 =
      Eigen::Map<const Matrix<KBENCH_T>>(a, m, k).cast<float>();
  const Eigen::Ref<const Matrix<float>> b_f32 =
      Eigen::Map<const Matrix<KBENCH_T>>(b, k, n).cast<float>();
  Eigen::Map<Matrix<KBENCH_T>>(c, m, n).noalias() = (a_f32 * b_f32).cast<KBENCH_T>();
}
