// The cuBLAS handle for library baselines. Call get_cublas_handle() in kbench_setup, so that the
// handle's creation is not timed.
#pragma once

#include <cublas_v2.h>

#include <stdexcept>

#include "common/launch.cuh"

namespace kernels {

inline void check_status(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

inline cublasHandle_t get_cublas_handle() {
  static const cublasHandle_t handle = [] {
    constexpr size_t kWorkspaceBytes = 32 << 20;  // NVIDIA recommends this size for Hopper.
    cublasHandle_t new_handle = nullptr;
    check_status(cublasCreate(&new_handle));
    check_status(cublasSetWorkspace(new_handle, Workspace().reserve<char>(kWorkspaceBytes),
                                    kWorkspaceBytes));
    // Keep the split-K partial sums of a 16-bit GEMM in f32.
    check_status(cublasSetMathMode(new_handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return new_handle;
  }();
  return handle;
}

inline constexpr float kOne = 1, kZero = 0;

}  // namespace kernels
