// Macros for code that is compiled twice: by nvcc for the GPU and by the host compiler for the CPU.
#pragma once

#ifdef __CUDACC__
#define KBENCH_FN __host__ __device__
// An inline namespace of this name keeps the symbols distinct when a program links both versions.
#define KBENCH_TARGET on_gpu
#else
#define KBENCH_FN
#define KBENCH_TARGET on_cpu
#endif
