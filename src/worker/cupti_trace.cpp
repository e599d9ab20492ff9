#include "worker/cupti_trace.hpp"

#include <cupti.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>

#include "device/cuda_support.hpp"
#include "util/error.hpp"
#include "worker/kernel_origin.hpp"

namespace kbench {
namespace {

// CUPTI requests and returns a buffer for each launch, so the buffer is small.
constexpr std::size_t kBufferBytes = 32 << 10;

std::mutex trace_mutex;
std::vector<Operation> trace;
CUpti_SubscriberHandle subscriber = nullptr;
// Keyed by correlation ID. A kernel's activity record has a field for this size, but CUPTI leaves
// it at 0.
std::map<std::uint32_t, int> local_bytes_by_launch;

// Maps a kernel's mangled name to whether all of its traced launches came from a framework library.
std::map<std::string, bool> framework_kernels;

void check_cupti(CUptiResult status) {
  if (status == CUPTI_SUCCESS) return;
  const char* message = "unknown error";
  cuptiGetResultString(status, &message);
  throw MachineError("CUPTI: {}", message);
}

template <class Record>
Operation make_operation(const CUpti_Activity* activity) {
  const auto& record = *reinterpret_cast<const Record*>(activity);
  return {record.correlationId, record.streamId, record.start, record.end, {}};
}

Operation make_kernel_operation(const CUpti_Activity* activity) {
  const auto& record = *reinterpret_cast<const CUpti_ActivityKernel10*>(activity);
  Operation operation = make_operation<CUpti_ActivityKernel10>(activity);
  operation.kernel = {record.name == nullptr ? "" : record.name,
                      {record.gridX, record.gridY, record.gridZ},
                      {record.blockX, record.blockY, record.blockZ},
                      record.registersPerThread,
                      record.staticSharedMemory + record.dynamicSharedMemory,
                      local_bytes_by_launch.contains(record.correlationId)
                          ? local_bytes_by_launch[record.correlationId]
                          : 0,
                      1};
  return operation;
}

void record_launch(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId callback_id,
                   const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_EXIT ||
      *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
    return;
  // The launch functions other than cuLaunchKernelEx take the kernel as their first argument.
  const int local_bytes = get_local_memory_bytes(
      callback_id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
              callback_id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz
          ? static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->f
          : *static_cast<const CUfunction*>(call.functionParams));
  const std::lock_guard lock(trace_mutex);
  local_bytes_by_launch[call.correlationId] = local_bytes;
  if (call.symbolName == nullptr) return;
  bool& is_framework = framework_kernels.try_emplace(call.symbolName, true).first->second;
  is_framework = is_framework && is_launched_by_framework();
}

void allocate_activity_buffer(std::uint8_t** buffer, std::size_t* size,
                              std::size_t* max_record_count) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = kBufferBytes;
  *max_record_count = 0;
}

void consume_activity_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                             std::size_t /*size*/, std::size_t valid_bytes) {
  const std::lock_guard lock(trace_mutex);
  CUpti_Activity* activity = nullptr;
  while (cuptiActivityGetNextRecord(buffer, valid_bytes, &activity) == CUPTI_SUCCESS) {
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      trace.push_back(make_kernel_operation(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      trace.push_back(make_operation<CUpti_ActivityMemcpy6>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      trace.push_back(make_operation<CUpti_ActivityMemset4>(activity));
    }
  }
  std::free(buffer);
}

}  // namespace

bool is_framework_kernel(const std::string& name) {
  const std::lock_guard lock(trace_mutex);
  bool& is_framework = framework_kernels[name];
  return is_framework = is_framework || is_generated_by_inductor(name);
}

void set_launch_callbacks_enabled(bool is_enabled) {
  for (const auto callback_id :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz}) {
    check_cupti(cuptiEnableCallback(is_enabled ? 1 : 0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                    callback_id));
  }
}

void start_trace() {
  check_cupti(cuptiSubscribe(&subscriber, record_launch, nullptr));
  check_cupti(cuptiActivityRegisterCallbacks(allocate_activity_buffer, consume_activity_buffer));
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET}) {
    check_cupti(cuptiActivityEnable(kind));
  }
}

std::vector<Operation> drain_trace() {
  // A forced flush also delivers operations that are still running, with an `end_ns` of 0.
  check_cupti(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::lock_guard lock(trace_mutex);
  local_bytes_by_launch.clear();
  std::ranges::stable_sort(trace, {}, &Operation::correlation_id);
  return std::exchange(trace, {});
}

}  // namespace kbench
