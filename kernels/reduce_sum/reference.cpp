#include <kbench/reference.hpp>

using kbench::Index;
using kbench::Terms;

void reference(kbench::Input input, kbench::Output output, Index n) {
  const Terms terms = kbench::reduce(n, Terms{}, kbench::Sum{},
                                     [=] KBENCH_FN(Index i) { return Terms::of(input[i]); });
  kbench::for_each(1, [=] KBENCH_FN(Index i) { output.set(i, terms); });
}
