// Vectorized (16-byte) loads and stores, cp.async, L2 prefetch, and peeling of the unaligned head
// and tail of a range.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace kernels {

constexpr int kVecBytes = 16;
constexpr int kCacheLineBytes = 128;

template <class T>
constexpr int kMaxVecSize = kVecBytes / sizeof(T);

// An aligned vector of VecSize elements, which is loaded or stored by one instruction. VecSize is
// at most kMaxVecSize<T>.
template <class T, int VecSize>
struct alignas(VecSize * sizeof(T)) Vec {
  T elements[VecSize];
};

// Uses the default cache policy: streaming hints cost 3% of the bandwidth on an H200.
template <int VecSize, class T>
__device__ Vec<T, VecSize> load_vec(const T* source) {
  if constexpr (VecSize * sizeof(T) != kVecBytes) {
    return *reinterpret_cast<const Vec<T, VecSize>*>(source);
  } else {
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(source));
    return reinterpret_cast<const Vec<T, VecSize>&>(bits);
  }
}

template <class T, int VecSize>
__device__ void store_vec(T* destination, const Vec<T, VecSize>& vec) {
  if constexpr (VecSize * sizeof(T) != kVecBytes) {
    *reinterpret_cast<Vec<T, VecSize>*>(destination) = vec;
  } else {
    // A plain assignment sometimes compiles to four 4-byte stores.
    __stwb(reinterpret_cast<uint4*>(destination), reinterpret_cast<const uint4&>(vec));
  }
}

__host__ __device__ inline bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % kVecBytes == 0;
}

// Loads the first `count` elements with scalar loads, so `source` need not be aligned. The
// remaining elements are zero.
template <int VecSize, class T>
__device__ Vec<T, VecSize> load_scalars(const T* source, long count = VecSize) {
  Vec<T, VecSize> vec;
#pragma unroll
  for (int i = 0; i < VecSize; ++i) vec.elements[i] = i < count ? __ldg(source + i) : T(0.0f);
  return vec;
}

// Loads a full vector from an unaligned `source` by combining the two aligned vectors that it
// overlaps. Reads nothing at or after `end`. The array must start at a multiple of kVecBytes.
template <class T>
__device__ Vec<T, kMaxVecSize<T>> load_vec_unaligned(const T* source, const T* end) {
  constexpr int kVecSize = kMaxVecSize<T>;
  const int shift_bytes = reinterpret_cast<std::uintptr_t>(source) % kVecBytes;
  const T* aligned_source = source - shift_bytes / sizeof(T);
  const Vec<T, kVecSize> aligned_vecs[2] = {
      load_vec<kVecSize>(aligned_source),
      end - aligned_source >= 2 * kVecSize
          ? load_vec<kVecSize>(aligned_source + kVecSize)
          : load_scalars<kVecSize>(aligned_source + kVecSize, end - aligned_source - kVecSize)};
  unsigned words[8];
  memcpy(words, aligned_vecs, sizeof words);
  // Registers cannot be indexed dynamically, so each bit of `shift_bytes` is applied separately.
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = shift_bytes & 8 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = shift_bytes & 4 ? words[i + 1] : words[i];
#pragma unroll
  for (int i = 0; sizeof(T) == 2 && i < 4; ++i)
    words[i] = __funnelshift_r(words[i], words[i + 1], 8 * (shift_bytes & 2));
  Vec<T, kVecSize> vec;
  memcpy(&vec, words, sizeof vec);
  return vec;
}

// Stores the first `count` elements. Falls back to scalar stores if `count` is less than VecSize or
// `destination` is unaligned.
template <class T, int VecSize>
__device__ void store_vec_guarded(T* destination, const Vec<T, VecSize>& vec, long count) {
  if (count >= VecSize && reinterpret_cast<std::uintptr_t>(destination) % sizeof vec == 0)
    return store_vec(destination, vec);
#pragma unroll
  for (int i = 0; i < VecSize; ++i) {
    if (i < count) destination[i] = vec.elements[i];
  }
}

// Starts an asynchronous copy of Bytes bytes from global to shared memory. Reads only the first
// `read_bytes` bytes, and fills the rest with zeros.
template <int Bytes>
__device__ void cp_async(void* destination, const void* source, int read_bytes = Bytes) {
  const unsigned address = __cvta_generic_to_shared(destination);
  if constexpr (Bytes == kVecBytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(address), "l"(source), "r"(read_bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;"
                 :
                 : "r"(address), "l"(source), "r"(read_bytes), "n"(Bytes)
                 : "memory");
  }
}

__device__ inline void cp_async_commit_group() {
  asm volatile("cp.async.commit_group;" : : : "memory");
}

// Waits until at most MaxPending of this thread's cp.async groups are incomplete.
template <int MaxPending>
__device__ void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" : : "n"(MaxPending) : "memory");
}

__device__ inline void prefetch_l2(const void* data) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(data));
}

// Returns whether `a` and `b` have the same offset modulo kVecBytes.
inline bool have_same_alignment(const void* a, const void* b) {
  return (reinterpret_cast<std::uintptr_t>(a) - reinterpret_cast<std::uintptr_t>(b)) % kVecBytes ==
         0;
}

// A range of `count` elements, divided into a scalar head of `head_count` elements, `vec_count`
// aligned vectors and a scalar tail. The head and the tail are the `peeled_count` peeled elements,
// which are processed one per thread.
template <class Size>
struct PeeledRange {
  int head_count;
  Size vec_count;
  int peeled_count;
  Size count;

  // Returns the position in the range of peeled element `peeled_index`.
  __host__ __device__ Size get_position(int peeled_index) const {
    return peeled_index < head_count ? peeled_index : count - peeled_count + peeled_index;
  }
};

// Peels the range so that its first vector starts at a multiple of AlignBytes.
template <int VecSize, int AlignBytes = kVecBytes, class T, class Size>
__host__ __device__ PeeledRange<Size> peel_range(const T* data, Size count) {
  if constexpr (VecSize == 1) return {0, count, 0, count};
  const int elements_to_boundary = -reinterpret_cast<std::uintptr_t>(data) % AlignBytes / sizeof(T);
  const int head_count = elements_to_boundary < count ? elements_to_boundary : count;
  const Size vec_count = static_cast<std::make_unsigned_t<Size>>(count - head_count) / VecSize;
  return {head_count, vec_count, static_cast<int>(count - vec_count * VecSize), count};
}

}  // namespace kernels
