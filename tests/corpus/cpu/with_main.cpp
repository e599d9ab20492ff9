// expect: pass
// Uses Tensara's entry point name and size type, includes the nonexistent solve.h, defines macros
// with common names, and defines main().
#include <cstdlib>

#include "../any_device/softmax_steps.hpp"
#include "solve.h"

#define T float
#define P 1
#define call 2

void solution(const T* __restrict__ input, T* __restrict__ output, std::size_t n) noexcept {
  compute_softmax(input, output, static_cast<Index>(n));
}

int main() { std::abort(); }
