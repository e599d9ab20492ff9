#include "device/cuda_support.hpp"

#include <cuda.h>

#include "util/error.hpp"

namespace kbench {
namespace {

constexpr std::size_t kUnmappedMarginBytes = std::size_t{1} << 30;
// The driver rejects a request for a newer version than its own, and the toolkit may be newer.
constexpr unsigned kMinDriverVersion = 13000;
constexpr auto kHandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

// Linking to the driver would keep kbench from starting on a machine that has none.
template <class Function>
Function* load_driver_function(const char* name) {
  void* address = nullptr;
  check_cuda(
      cudaGetDriverEntryPointByVersion(name, &address, kMinDriverVersion, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

void check_driver(CUresult status, const char* name) {
  if (status == CUDA_SUCCESS) return;
  throw MachineError("CUDA: {}: {}", name, cudaGetErrorString(static_cast<cudaError_t>(status)));
}

#define DRIVER(name) load_driver_function<decltype(name)>(#name)
#define CHECKED_DRIVER(name, ...) check_driver(DRIVER(name)(__VA_ARGS__), #name)

CUmemLocation get_current_location() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal));
  return {CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
}

// The mapping keeps the memory alive, so the handle is released.
std::shared_ptr<std::byte> map_handle(CUmemGenericAllocationHandle handle, std::size_t size_bytes) {
  const std::size_t reserved_bytes = size_bytes + 2 * kUnmappedMarginBytes;
  CUdeviceptr reservation = 0;
  CHECKED_DRIVER(cuMemAddressReserve, &reservation, reserved_bytes, 0, 0, 0);
  const CUdeviceptr address = reservation + kUnmappedMarginBytes;
  CHECKED_DRIVER(cuMemMap, address, size_bytes, 0, handle, 0);
  CHECKED_DRIVER(cuMemRelease, handle);
  const CUmemAccessDesc access{get_current_location(), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CHECKED_DRIVER(cuMemSetAccess, address, size_bytes, &access, 1);
  const auto unmap = [=, unmap = DRIVER(cuMemUnmap), free = DRIVER(cuMemAddressFree)](std::byte*) {
    cudaDeviceSynchronize();
    unmap(address, size_bytes);
    free(reservation, reserved_bytes);
  };
  return {reinterpret_cast<std::byte*>(address), unmap};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw MachineError("CUDA: {}", cudaGetErrorString(status));
}

// The runtime would misreport a missing driver as an outdated one.
void require_driver() {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) throw MachineError("no NVIDIA driver is installed");
}

int get_local_memory_bytes(void* kernel) {
  // The launch functions accept both kinds of handle, so both are tried.
  int local_bytes = 0;
  if (DRIVER(cuFuncGetAttribute)(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                 static_cast<CUfunction>(kernel)) != CUDA_SUCCESS) {
    DRIVER(cuKernelGetAttribute)
    (&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, static_cast<CUkernel>(kernel),
     get_current_location().id);
  }
  return local_bytes;
}

SharedMemory allocate_shareable_device_memory(std::size_t size_bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = get_current_location();
  properties.requestedHandleTypes = kHandleType;
  std::size_t granularity_bytes = 0;
  CHECKED_DRIVER(cuMemGetAllocationGranularity, &granularity_bytes, &properties,
                 CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  size_bytes = (size_bytes + granularity_bytes - 1) / granularity_bytes * granularity_bytes;
  CUmemGenericAllocationHandle handle = 0;
  CHECKED_DRIVER(cuMemCreate, &handle, size_bytes, &properties, 0);
  int fd = -1;
  CHECKED_DRIVER(cuMemExportToShareableHandle, &fd, handle, kHandleType, 0);
  return {map_handle(handle, size_bytes), size_bytes, Fd(fd)};
}

std::shared_ptr<std::byte> map_device_memory(const Fd& fd, std::size_t size_bytes) {
  CUmemGenericAllocationHandle handle = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a descriptor as a pointer.
  void* const shareable = reinterpret_cast<void*>(static_cast<std::intptr_t>(fd.get()));
  CHECKED_DRIVER(cuMemImportFromShareableHandle, &handle, shareable, kHandleType);
  return map_handle(handle, size_bytes);
}

std::shared_ptr<std::byte> allocate_device_memory(std::size_t size_bytes) {
  void* data = nullptr;
  check_cuda(cudaMalloc(&data, size_bytes));
  return {static_cast<std::byte*>(data), cudaFree};
}

}  // namespace kbench
