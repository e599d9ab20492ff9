// The elements of a row that one thread keeps in registers.
#pragma once

#include "common/launch.cuh"
#include "common/memory.cuh"

namespace kernels {

// Up to VecsPerThread vectors, `stride` vectors apart, and at most one of the row's peeled
// elements, which is the last of `values`. If Aligned is set, the row has no peeled elements, and
// its vectors are aligned with those of the per-column parameters.
template <class T, int VecSize, int VecsPerThread, class Size, bool Aligned = false>
struct RowFragment {
  static constexpr int kVectorizedCount = VecsPerThread * VecSize;

  PeeledRange<Size> range;
  int stride = kWarpSize;
  float values[kVectorizedCount + 1];
  Size first_col;  // The column at which the first vector starts.
  int vec_count;
  Size peeled_col;  // Negative if this thread has no peeled element.

  __device__ bool is_valid(int i) const {
    return i < kVectorizedCount ? i / VecSize < vec_count : peeled_col >= 0;
  }
  __device__ int get_valid_count() const { return vec_count * VecSize + (peeled_col >= 0); }

  // `thread_index` is the index among the row's threads. Each group of `stride` threads covers a
  // contiguous range of vectors, in a striped arrangement.
  __device__ void assign_columns(Size thread_index, bool include_peeled) {
    const int lane = thread_index & (stride - 1);
    const Size first_vec = (thread_index - lane) * VecsPerThread + lane;
    first_col = range.head_count + first_vec * VecSize;
    const int remaining_vecs =
        max(min(range.vec_count - first_vec, Size{VecsPerThread * stride}), Size{0});
    vec_count = static_cast<unsigned>(remaining_vecs + stride - 1) >> (__ffs(stride) - 1);
    peeled_col =
        include_peeled && thread_index < range.peeled_count ? range.get_position(thread_index) : -1;
  }

  // Sets `values` from get_vec(vec_index) and get_peeled(), and invalid elements to `padding`.
  template <class GetVec, class GetPeeled>
  __device__ void fill(GetVec get_vec, GetPeeled get_peeled, float padding) {
    Vec<T, VecSize> vecs[VecsPerThread];
#pragma unroll
    for (int vec_index = 0; vec_index < VecsPerThread; ++vec_index) {
#pragma unroll
      for (T& element : vecs[vec_index].elements) element = padding;
      if (vec_index < vec_count) vecs[vec_index] = get_vec(vec_index);
    }
    values[kVectorizedCount] = peeled_col >= 0 ? static_cast<float>(get_peeled()) : padding;
#pragma unroll
    for (int i = 0; i < kVectorizedCount; ++i) values[i] = vecs[i / VecSize].elements[i % VecSize];
  }

  __device__ void load(const T* row, Size thread_index, bool include_peeled, float padding) {
    assign_columns(thread_index, include_peeled);
    fill(
        [&](int vec_index) {
          return load_vec<VecSize>(row + first_col + vec_index * stride * VecSize);
        },
        [&] { return row[peeled_col]; }, padding);
  }

  // Prefetches into L2 the data `distance` elements after this fragment, up to offset `limit` from
  // `row`.
  __device__ void prefetch_ahead(const T* row, long distance, long limit) const {
    constexpr int kVecsPerCacheLine = kCacheLineBytes / sizeof(Vec<T, VecSize>);
    // The warp's vectors are contiguous, so each lane prefetches one of their cache lines.
    const int lane = threadIdx.x % kWarpSize;
    const long index = distance + first_col + (kVecsPerCacheLine - 1) * VecSize * lane;
    if (lane * kVecsPerCacheLine < kWarpSize * VecsPerThread && first_col < range.count &&
        index < limit)
      prefetch_l2(row + index);
  }

  // Returns the column of values[i].
  __device__ Size get_col(int i) const {
    return i < kVectorizedCount ? first_col + i / VecSize * stride * VecSize : peeled_col;
  }

  // Calls transform(array, i) for each vector and for the peeled element, and stores the modified
  // array to `row`. `array` is a copy of the elements that start at values[i].
  template <class Transform>
  __device__ void transform_and_store(T* row, Transform transform) const {
    if (!Aligned && vec_count == VecsPerThread) {
      // A constant count removes the branches, so the vectors' instructions can overlap.
      transform_and_store_vecs(row, transform, VecsPerThread);
    } else {
      transform_and_store_vecs(row, transform, vec_count);
    }
    if (peeled_col < 0) return;
    float peeled_value[1] = {values[kVectorizedCount]};
    transform(peeled_value, kVectorizedCount);
    row[peeled_col] = peeled_value[0];
  }

 private:
  template <class Transform>
  __device__ void transform_and_store_vecs(T* row, Transform transform, int count) const {
#pragma unroll
    for (int vec_index = 0; vec_index < VecsPerThread; ++vec_index) {
      if (vec_index >= count) break;
      float results[VecSize];
#pragma unroll
      for (int i = 0; i < VecSize; ++i) results[i] = values[vec_index * VecSize + i];
      transform(results, vec_index * VecSize);
      Vec<T, VecSize> vec;
#pragma unroll
      for (int i = 0; i < VecSize; ++i) vec.elements[i] = results[i];
      store_vec(row + first_col + vec_index * stride * VecSize, vec);
    }
  }
};

}  // namespace kernels
