// The right answer, in fp64. This one file is built for the GPU and for the CPU.
#include <kbench/reference.hpp>

void reference(kbench::Input input, kbench::Output output, kbench::Index n) {
  kbench::for_each(n, [=] KBENCH_FN(kbench::Index i) { output.set(i, 2 * input[i]); });
}
