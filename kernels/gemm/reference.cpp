#include <kbench/matmul.hpp>

using kbench::Index;

void reference(kbench::Input a, kbench::Input b, kbench::Output c, Index m, Index k, Index n) {
  const kbench::Product product(
      m, k, n, [=] KBENCH_FN(Index row, Index i) { return a[row * k + i]; },
      [=] KBENCH_FN(Index col, Index i) { return b[i * n + col]; });
  const auto terms = product.elements();
  kbench::for_each(m * n, [=] KBENCH_FN(Index i) { c.set(i, terms(i / n, i % n)); });
}
