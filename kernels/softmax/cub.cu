// CUB's device-wide reduction finds the maximum and the sum of exponentials in one pass, and its
// transform writes the output. The input is read twice, so the lower bound is 1.5 copies.
#include <cfloat>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

#include "common/launch.cuh"

namespace {

// `sum` is the sum of exp(x - max) over some elements x.
struct Normalizer {
  float max, sum;
};

// `max` is never -inf, so a masked element adds exp(-inf) = 0 to the sum, not exp(-inf + inf).
struct MakeNormalizer {
  __device__ Normalizer operator()(KBENCH_T element) const {
    const float x = element;
    return {fmaxf(x, -FLT_MAX), x == -INFINITY ? 0.0F : 1 + (x - x)};
  }
};

struct MergeNormalizers {
  __device__ Normalizer operator()(Normalizer a, Normalizer b) const {
    const float scale = __expf(-fabsf(a.max - b.max));
    return a.max > b.max ? Normalizer{a.max, a.sum + b.sum * scale}
                         : Normalizer{b.max, b.sum + a.sum * scale};
  }
};

struct Normalize {
  const Normalizer* normalizer;

  __device__ KBENCH_T operator()(KBENCH_T element) const {
    return __fdividef(__expf(static_cast<float>(element) - normalizer->max), normalizer->sum);
  }
};

Normalizer* normalizer;
void* temp_storage;
size_t temp_storage_bytes;

void reduce_input(const KBENCH_T* input, long n) {
  cub::DeviceReduce::TransformReduce(temp_storage, temp_storage_bytes, input, normalizer, n,
                                     MergeNormalizers{}, MakeNormalizer{}, Normalizer{-FLT_MAX, 0});
}

}  // namespace

void kbench_setup(long n) {
  static kernels::Workspace result_memory, temp_memory;
  normalizer = result_memory.reserve<Normalizer>(1);
  temp_storage = nullptr;
  reduce_input(nullptr, n);  // Without temp_storage, CUB only sets temp_storage_bytes.
  temp_storage = temp_memory.reserve<char>(temp_storage_bytes);
}

void solve(const KBENCH_T* input, KBENCH_T* output, long n) {
  reduce_input(input, n);
  cub::DeviceTransform::Transform(input, output, n, Normalize{normalizer});
}
