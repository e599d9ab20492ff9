// Memory limit probe for the GPU: reads and writes a case's bytes with no arithmetic. Its time is a
// lower bound for GPU variants. Each block handles an equal fraction of the reads and of the
// writes, so they overlap as in a copy.
#include "common/launch.cuh"

namespace {

constexpr int kThreads = 256;
constexpr long kMaxL2ResidentBytes = 16 << 20;
constexpr int kVecsPerCacheLine = 128 / sizeof(uint4);

struct Range {
  uint4* data;
  long vec_count;
  int vecs_per_block;
};

template <int VecsPerThread>
__global__ void __launch_bounds__(kThreads) copy_kernel(Range in, Range out) {
  uint4 vecs[VecsPerThread] = {};
#pragma unroll
  for (int vec_index = 0; vec_index < VecsPerThread; ++vec_index) {
    const int i = vec_index * kThreads + threadIdx.x;
    const long index = long{blockIdx.x} * in.vecs_per_block + i;
    if (i < in.vecs_per_block && index < in.vec_count) vecs[vec_index] = in.data[index];
  }
#pragma unroll
  for (int vec_index = 0; vec_index < VecsPerThread; ++vec_index) {
    const int i = vec_index * kThreads + threadIdx.x;
    const long index = long{blockIdx.x} * out.vecs_per_block + i;
    if (i < out.vecs_per_block && index < out.vec_count) {
      out.data[index] = vecs[vec_index];
    } else if (vecs[vec_index].x == 0x7fedcba9 &&
               vecs[vec_index].y == vecs[vec_index].z + vecs[vec_index].w) {
      // Almost never reached; keeps the compiler from eliminating loads that are not stored.
      *out.data = vecs[vec_index];
    }
  }
}

template <int VecsPerThread>
void launch_copy(Range in, Range out) {
  const long block_count =
      kernels::ceil_div(std::max(in.vec_count, out.vec_count), kThreads * VecsPerThread);
  for (Range* range : {&in, &out}) {
    range->vecs_per_block =
        kernels::round_up(kernels::ceil_div(range->vec_count, block_count), kVecsPerCacheLine);
  }
  copy_kernel<VecsPerThread><<<block_count, kThreads>>>(in, out);
}

}  // namespace

void solve(uint4* input, uint4* output, long read_bytes, long written_bytes, long /*flops*/) {
  const Range in{input, kernels::ceil_div(read_bytes, sizeof(uint4))};
  const Range out{output, kernels::ceil_div(written_bytes, sizeof(uint4))};
  // Mixed reads and writes are fastest with few vectors per thread; mostly reads need more loads in
  // flight.
  if (read_bytes > 2 * written_bytes) return launch_copy<4>(in, out);
  if (read_bytes > written_bytes || read_bytes < kMaxL2ResidentBytes)
    return launch_copy<2>(in, out);
  launch_copy<1>(in, out);
}
