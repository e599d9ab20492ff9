#include <kbench/reference.hpp>

using kbench::Index;

void reference(kbench::Input input, kbench::Output output, Index rows, Index cols) {
  kbench::for_each(rows * cols,
                   [=] KBENCH_FN(Index i) { output.set(i, input[i % rows * cols + i / rows]); });
}
