// Reads and writes single elements of a tensor whose type is known only at run time.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "half_storage.hpp"
#include "types.hpp"

namespace kbench {
inline namespace KBENCH_TARGET {

// Calls `visit` with `view.data`, cast to a pointer to the storage type of `view.type`. Traps if
// `view.type` is not an element type.
template <class Visitor>
KBENCH_FN auto visit_data(const View& view, Visitor visit) {
  // This is called for each element, so the most common type bypasses the switch.
  if (view.type == Type::f32) return visit(static_cast<float*>(view.data));
  switch (view.type) {
#define KBENCH_ROW(name, cxx_spelling, numpy_code, bit_count, kind, format, Storage, ...) \
  case Type::name:                                                                        \
    static_assert(8 * sizeof(Storage) == (bit_count));                                    \
    return visit(static_cast<std::add_pointer_t<Storage>>(view.data));
    KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW
    case Type::any:
    case Type::other:
      break;
  }
#ifdef __CUDA_ARCH__
  __trap();
  __builtin_unreachable();
#else
  __builtin_trap();
#endif
}

KBENCH_FN inline double load(const View& view, Index i) {
  return visit_data(view, [i](const auto* data) { return static_cast<double>(data[i]); });
}

template <class T>
KBENCH_FN void convert_and_assign(T& element, double value) {
  element = static_cast<T>(value);
}

KBENCH_FN inline void store(const View& view, Index i, double value) {
  visit_data(view, [i, value](auto* data) { convert_and_assign(data[i], value); });
}

KBENCH_FN inline std::uint64_t to_bits(double value) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

KBENCH_FN inline double from_bits(std::uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The unit in the last place of `type` at `value`, which may be subnormal. It is 0 for integers.
KBENCH_FN inline double ulp(Type type, double value) {
  if (!is_float(type)) return 0;
  const FloatFormat format = get_float_format(type);
  const double binade = from_bits(to_bits(value) & (0x7ffULL << 52));
  const double epsilon = from_bits(static_cast<std::uint64_t>(1023 - format.mantissa_bits) << 52);
  return (binade > format.smallest_normal ? binade : format.smallest_normal) * epsilon;
}

inline constexpr int kToleranceShift = 47;

// Compresses `tolerance` to 16 bits, rounding it up by at most 1/32 of its value.
KBENCH_FN inline std::uint16_t pack_tolerance(double tolerance) {
  if (!std::isfinite(tolerance)) return 0;  // Such an element must match exactly.
  const std::uint64_t bits = to_bits(std::fabs(tolerance)) + (1ULL << kToleranceShift) - 1;
  return static_cast<std::uint16_t>(bits >> kToleranceShift);
}

KBENCH_FN inline double unpack_tolerance(std::uint16_t packed) {
  return from_bits(static_cast<std::uint64_t>(packed) << kToleranceShift);
}

}  // namespace KBENCH_TARGET
}  // namespace kbench
