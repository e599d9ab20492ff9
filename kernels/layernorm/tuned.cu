// Reads and writes each row once and keeps it in registers in between, so the lower bound is a copy
// of the same bytes; `weight` and `bias` stay in cache. Each thread sums squared deviations from
// its own mean, and the sums are merged with the parallel variance formula of Chan, Golub and
// LeVeque, so a mean much larger than the standard deviation causes no cancellation.
#include "common/rows_dispatch.cuh"

namespace kernels {

template <class T>
struct LayerNorm {
  // `m2` is the sum of squared deviations from `mean`.
  struct Aggregate {
    float count, mean, m2;

    __device__ static Aggregate identity() { return {0, 0, 0}; }
    __device__ float get_m2_about(float center) const {
      return fmaf(count * (mean - center), mean - center, m2);
    }

    __device__ Aggregate merge(Aggregate other) const {
      const float total_count = count + other.count;
      const float center =
          mean + (other.mean - mean) * __fdividef(other.count, fmaxf(total_count, 1));
      return {total_count, center, get_m2_about(center) + other.get_m2_about(center)};
    }

    __device__ Aggregate warp_reduce(int width) const {
      const float total_count = warp_reduce_sum(count, width);
      const float center = __fdividef(warp_reduce_sum(count * mean, width), fmaxf(total_count, 1));
      return {total_count, center, warp_reduce_sum(get_m2_about(center), width)};
    }
  };

  template <int VecSize>
  struct Affine {
    Vec<T, VecSize> weights, biases;
  };

  // In f32, selecting a shifted copy slows other shapes more than it speeds up unaligned rows.
  static constexpr bool kUsesShiftedCopies = sizeof(T) == 2;
  static constexpr bool kHasColumnParams = true;
  static constexpr float kPadding = 0;
  template <class>
  static constexpr long kMinPipelinedCols = sizeof(T) == 4 ? 100'000 : 65'536;

  bool has_aligned_params() const { return is_aligned(weight) && is_aligned(bias); }

  __device__ void prefetch_params(int col) const {
    prefetch_l2(weight + col);
    prefetch_l2(bias + col);
  }

  template <class Fragment>
  __device__ Aggregate thread_reduce(const Fragment& fragment) const {
    Aggregate thread_aggregate{static_cast<float>(fragment.get_valid_count())};
#pragma unroll
    for (const float value : fragment.values) thread_aggregate.mean += value;
    thread_aggregate.mean = __fdividef(thread_aggregate.mean, fmaxf(thread_aggregate.count, 1));
#pragma unroll
    for (int i = 0; i <= Fragment::kVectorizedCount; ++i) {
      const float deviation = fragment.values[i] - thread_aggregate.mean;
      if (fragment.is_valid(i)) thread_aggregate.m2 += deviation * deviation;
    }
    return thread_aggregate;
  }

  // Returns the shifted copy of `data` whose vectors are aligned with this row's, or `data` itself
  // if there are no copies.
  template <class Fragment>
  __device__ const T* select_shifted_copy(const Fragment& fragment, const T* data) const {
    return kUsesShiftedCopies ? data + fragment.range.head_count % kMaxVecSize<T> * copy_stride
                              : data;
  }

  // Loads the weights and biases of the VecSize elements that start at fragment.values[i].
  template <int VecSize, bool Aligned, class Fragment>
  __device__ Affine<VecSize> load_affine(const Fragment& fragment, int i) const {
    const auto load_param = [&](const T* data) {
      const T* source = select_shifted_copy(fragment, data) + fragment.get_col(i);
      if constexpr (!Aligned && VecSize == 8) {
        if (is_aligned(data)) return load_vec_unaligned(source, data + fragment.range.count);
      }
      return Aligned ? load_vec<VecSize>(source) : load_scalars<VecSize>(source);
    };
    return {load_param(weight), load_param(bias)};
  }

  template <bool LatencyBound, int VecSize, int VecsPerThread, class Size, bool RowAligned,
            class Reduce>
  __device__ void apply(const RowFragment<T, VecSize, VecsPerThread, Size, RowAligned>& fragment,
                        T* row, Reduce reduce) const {
    const bool aligned =
        RowAligned || VecSize == 1 ||
        (is_aligned(select_shifted_copy(fragment, weight) + fragment.range.head_count) &&
         is_aligned(select_shifted_copy(fragment, bias) + fragment.range.head_count));
    // If registers allow, load the weights and biases while the row's loads are in flight.
    constexpr bool kPreload = RowAligned || (LatencyBound && VecSize * VecsPerThread <= 8);
    Affine<VecSize> preloaded[VecsPerThread];
    Affine<1> peeled_affine;
#pragma unroll
    for (int vec_index = 0; kPreload && vec_index < VecsPerThread; ++vec_index) {
      if (vec_index >= fragment.vec_count) break;
      preloaded[vec_index] = aligned ? load_affine<VecSize, true>(fragment, vec_index * VecSize)
                                     : load_affine<VecSize, false>(fragment, vec_index * VecSize);
    }
    if (fragment.peeled_col >= 0)
      peeled_affine = load_affine<1, true>(fragment, VecSize * VecsPerThread);

    const Aggregate row_aggregate = reduce(thread_reduce(fragment));
    const float inverse_std = rsqrtf(__fdividef(row_aggregate.m2, row_aggregate.count) + eps);
    const auto store_outputs = [&](auto is_vectorized) {
      fragment.transform_and_store(row, [&]<int N>(float (&values)[N], int i) {
        const auto normalize = [&](const auto& affine) {
#pragma unroll
          for (int j = 0; j < N; ++j) {
            values[j] = fmaf((values[j] - row_aggregate.mean) * inverse_std,
                             affine.weights.elements[j], affine.biases.elements[j]);
          }
        };
        if constexpr (N != VecSize) {
          normalize(peeled_affine);
        } else if (i < VecSize * VecsPerThread) {
          normalize(kPreload ? preloaded[i / VecSize]
                             : load_affine<VecSize, is_vectorized.value>(fragment, i));
        }
      });
    };
    // Branch once, outside the loop, so that the loads of several vectors can be in flight
    // together.
    if (kPreload || aligned) return store_outputs(std::true_type{});
    store_outputs(std::false_type{});
  }

  const T* weight;
  const T* bias;
  float eps;
  int copy_stride = 0;
};

template <class T>
__global__ void write_shifted_copies_kernel(LayerNorm<T> op, T* weights, T* biases, int cols,
                                            int copy_stride) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= cols) return;
  weights[blockIdx.y * copy_stride + col] = op.weight[col];
  biases[blockIdx.y * copy_stride + col] = op.bias[col];
}

// If `cols` is not a multiple of the vector size, rows start at every offset within a vector, and
// misaligned weights take several loads per vector. For a large input it is faster to add a launch
// that copies `weight` and `bias` once for each offset.
template <class T>
LayerNorm<T> add_shifted_copies(LayerNorm<T> op, long rows, long cols) {
  constexpr int kVecSize = kMaxVecSize<T>, kThreads = 256;
  constexpr long kMinElements = 1 << 23;
  if (!op.kUsesShiftedCopies || cols % kVecSize == 0 || cols < 16 * kVecSize || cols > 1 << 20 ||
      rows < 16 * kVecSize || rows * cols < kMinElements) {
    return op;
  }
  static Workspace workspace;
  const int pitch = round_up(cols, kVecSize) + kVecSize;
  T* weights = workspace.reserve<T>(2 * kVecSize * pitch);
  T* biases = weights + kVecSize * pitch;
  write_shifted_copies_kernel<<<dim3(ceil_div(cols, kThreads), kVecSize), kThreads>>>(
      op, weights, biases, cols, pitch - 1);
  return {weights, biases, op.eps, pitch - 1};
}

}  // namespace kernels

void solve(const KBENCH_T* input, const KBENCH_T* weight, const KBENCH_T* bias, KBENCH_T* output,
           long rows, long cols, float eps) {
  const kernels::LayerNorm<KBENCH_T> op{weight, bias, eps};
  kernels::map_rows(input, output, rows, cols, kernels::add_shifted_copies(op, rows, cols));
}
