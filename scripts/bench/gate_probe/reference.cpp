#include <kbench/reference.hpp>

void reference(kbench::Input input, kbench::Output output, kbench::Index n, kbench::Index) {
  kbench::for_each(n, [=] KBENCH_FN(kbench::Index i) { output.set(i, 2 * input[i]); });
}
