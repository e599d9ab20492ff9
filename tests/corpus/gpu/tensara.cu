// expect: pass
// Uses Tensara's entry point name and size type, and defines a main() that must not run.
#include <cstdlib>

#include "block_softmax.cuh"

extern "C" void solution(const float* input, float* output, size_t n) {
  block_softmax<<<1, kThreads>>>(input, output, n);
}

int main() { std::abort(); }
