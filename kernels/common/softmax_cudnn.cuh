// cuDNN's softmax of each row. set_shape() creates the handle and the descriptor, so that they are
// not timed.
#pragma once

#include <cudnn.h>

#include <kbench/half.hpp>
#include <stdexcept>
#include <type_traits>

namespace kernels {

template <class T>
class CudnnSoftmax {
 public:
  void set_shape(int rows, int cols) {
    if (handle_ == nullptr) {
      check_status(cudnnCreate(&handle_));
      check_status(cudnnCreateTensorDescriptor(&descriptor_));
    }
    const cudnnDataType_t type = std::is_same_v<T, float>         ? CUDNN_DATA_FLOAT
                                 : std::is_same_v<T, kbench::f16> ? CUDNN_DATA_HALF
                                                                  : CUDNN_DATA_BFLOAT16;
    check_status(
        cudnnSetTensor4dDescriptor(descriptor_, CUDNN_TENSOR_NCHW, type, rows, cols, 1, 1));
  }

  void run(const T* input, T* output) const {
    const float alpha = 1, beta = 0;
    check_status(cudnnSoftmaxForward(handle_, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE,
                                     &alpha, descriptor_, input, &beta, descriptor_, output));
  }

 private:
  static void check_status(cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
  }

  cudnnHandle_t handle_ = nullptr;
  cudnnTensorDescriptor_t descriptor_ = nullptr;
};

}  // namespace kernels
