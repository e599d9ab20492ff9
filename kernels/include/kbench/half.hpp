// The 16-bit float types: CUDA's in a .cu file, Eigen's in a .cpp file.
#pragma once

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
namespace kbench {
using f16 = __half;
using bf16 = __nv_bfloat16;
}  // namespace kbench
#else
#include <Eigen/Core>
namespace kbench {
using f16 = Eigen::half;
using bf16 = Eigen::bfloat16;
}  // namespace kbench
#endif
