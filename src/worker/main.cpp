// kbench-worker ORDINAL [tool] runs the worker's request loop for .cu and .cpp variants.
#include <cstdlib>

#include "worker/serve.hpp"

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  return kbench_serve(static_cast<int>(std::strtol(argv[1], nullptr, 10)), argc > 2, nullptr);
}
