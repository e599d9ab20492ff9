#include <kbench/reference.hpp>

void reference(kbench::Input a, kbench::Input b, kbench::Output c, kbench::Index n) {
  kbench::for_each(n, [=] KBENCH_FN(kbench::Index i) {
    c.set(i, a[i] + b[i], fabs(a[i]) + fabs(b[i]), {1, 0});
  });
}
