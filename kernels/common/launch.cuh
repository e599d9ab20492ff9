// Device queries, device memory and launch attributes for kernel launches.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

namespace kernels {

constexpr int kWarpSize = 32;
constexpr unsigned kFullWarpMask = 0xffffffff;

// cuda::ceil_div and cuda::round_up are not used, because including <cuda/cmath> doubles the
// compile time of a small variant.
__host__ __device__ constexpr long ceil_div(long a, long b) { return (a + b - 1) / b; }
__host__ __device__ constexpr long round_up(long a, long b) { return ceil_div(a, b) * b; }

template <cudaDeviceAttr Attribute>
int get_device_attribute() {
  static const int value = [] {
    int device = 0, result = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&result, Attribute, device);
    return result;
  }();
  return value;
}

inline int get_sm_count() { return get_device_attribute<cudaDevAttrMultiProcessorCount>(); }

// Returns whether a block can use `size_bytes` of dynamic shared memory in addition to 1 KiB of
// static shared memory.
inline bool fits_in_shared_memory(int size_bytes) {
  return size_bytes + 1024 <= get_device_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>();
}

// A device buffer that never shrinks. reserve() zeroes the buffer whenever it reallocates.
class Workspace {
 public:
  template <class T>
  T* reserve(size_t count) {
    if (count * sizeof(T) > size_bytes_) {
      cudaFree(data_);
      size_bytes_ = count * sizeof(T);
      if (cudaMalloc(&data_, size_bytes_) != cudaSuccess) throw std::bad_alloc();
      cudaMemset(data_, 0, size_bytes_);
    }
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  size_t size_bytes_ = 0;
};

// The architecture, such as 90, that the running device code was compiled for. It is older than the
// GPU's architecture if the driver compiled the code from PTX.
static __device__ int compiled_architecture =
#ifdef __CUDA_ARCH__
    __CUDA_ARCH__ / 10;
#else
    0;
#endif

template <class T>
T read_device_variable(const T& variable) {
  T value{};
  cudaMemcpyFromSymbol(&value, variable, sizeof value);
  return value;
}

inline int get_compiled_architecture() {
  static const int value = read_device_variable(compiled_architecture);
  return value;
}

inline bool has_clusters() { return get_compiled_architecture() >= 90; }

struct LaunchConfig {
  LaunchConfig(dim3 grid, dim3 block, size_t shared_bytes = 0)
      : grid(grid), block(block), shared_bytes(shared_bytes) {}

  dim3 grid, block;
  size_t shared_bytes;
};

template <class... Arguments>
void launch_kernel(std::vector<cudaLaunchAttribute> attributes, void (*kernel)(Arguments...),
                   LaunchConfig config, std::type_identity_t<Arguments>... arguments) {
  if (config.shared_bytes > 0)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, config.shared_bytes);
  const cudaLaunchConfig_t cuda_config{
      config.grid, config.block,      config.shared_bytes,
      nullptr,     attributes.data(), static_cast<unsigned>(attributes.size())};
  cudaLaunchKernelEx(&cuda_config, kernel, arguments...);
}

// Cooperative launch: all blocks are co-resident, or the launch fails. Blocks can therefore wait
// for each other without deadlock.
inline cudaLaunchAttribute make_cooperative_attribute() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  return attribute;
}

inline cudaLaunchAttribute make_cluster_attribute(unsigned cluster_size) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster_size, 1, 1};
  return attribute;
}

// Programmatic dependent launch (PDL): the kernel can start once the preceding kernel has called
// launch_dependents(). It must call grid_dependency_wait() before it reads that kernel's output.
inline cudaLaunchAttribute make_pdl_attribute() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = has_clusters();
  return attribute;
}

__device__ inline void launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void grid_dependency_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

}  // namespace kernels
