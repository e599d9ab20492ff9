#include "common/softmax_reference.hpp"

void reference(kbench::Input input, kbench::Output output, kbench::Index rows, kbench::Index cols) {
  kernels::softmax_reference(input, output, rows, cols);
}
