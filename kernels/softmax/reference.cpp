#include "common/softmax_reference.hpp"

void reference(kbench::Input input, kbench::Output output, kbench::Index n) {
  kernels::softmax_reference(input, output, 1, n);
}
