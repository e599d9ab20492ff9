// Properties of element types, and the plain structs that describe tensors.
#pragma once

#include <cstdint>

#include "abi.hpp"
#include "portable.hpp"

namespace kbench {

// A set of element types. Predicates that run once for each element use one, because nvcc compiles
// the switch in get_type_traits() to a tree of branches.
class TypeSet {
 public:
  // The types of `kind` that have at least `min_bit_count` bits.
  KBENCH_FN constexpr explicit TypeSet(TypeKind kind, int min_bit_count = 0) {
    for (unsigned index = 0; index < kTypeCount; ++index) {
      const TypeTraits traits = get_type_traits(static_cast<Type>(index));
      if (traits.kind == kind && traits.bit_count >= min_bit_count) mask_ |= 1U << index;
    }
  }

  [[nodiscard]] KBENCH_FN constexpr bool contains(Type type) const {
    const auto index = static_cast<unsigned>(type);
    return index < kTypeCount && (mask_ >> index & 1U) != 0;
  }

 private:
  static constexpr auto kTypeCount = static_cast<unsigned>(Type::any);
  static_assert(kTypeCount <= 32);

  std::uint32_t mask_ = 0;
};

KBENCH_FN constexpr bool is_float(Type type) {
  constexpr TypeSet kFloatTypes(TypeKind::floating_point);
  return kFloatTypes.contains(type);
}

KBENCH_FN constexpr bool is_integer(Type type) {
  return get_type_traits(type).kind != TypeKind::none && !is_float(type);
}

KBENCH_FN constexpr bool is_signed_integer(Type type) {
  return get_type_traits(type).kind == TypeKind::signed_integer;
}

#define KBENCH_ROW(name, cxx_spelling, numpy_code, bit_count, ...)                \
  static_assert((bit_count) % 8 == 0, "tensors are addressed in bytes, so " #name \
                                      " needs "                                   \
                                      "packing");
KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW

// The size of one element. It is 0 for Type::any and Type::other.
KBENCH_FN constexpr int get_size_bytes(Type type) { return get_type_traits(type).bit_count / 8; }

// Whether `type` is an integer type with values that a double cannot represent.
KBENCH_FN constexpr bool is_wide_integer(Type type) {
  constexpr int kMinBitCount = kF64Format.mantissa_bits + 2;
  constexpr TypeSet kSignedTypes(TypeKind::signed_integer, kMinBitCount);
  constexpr TypeSet kUnsignedTypes(TypeKind::unsigned_integer, kMinBitCount);
  return kSignedTypes.contains(type) || kUnsignedTypes.contains(type);
}

// The type in which the expected values of a tensor of `type` are stored.
KBENCH_FN constexpr Type get_expected_type(Type type) {
  return is_wide_integer(type) ? type : Type::f64;
}

KBENCH_FN constexpr FloatFormat get_float_format(Type type) {
  // This is called for each element, so the most common type bypasses the switch.
  return type == Type::f32 ? get_type_traits(Type::f32).format : get_type_traits(type).format;
}

// `count` elements in the memory of the device in use.
struct View {
  void* data;
  Type type;
  Index count;
};

// The rounding errors that a correct variant may make, relative to an element's scale.
struct Precision {
  double data_roundoff;  // The error of one rounding to the problem's dtype.
  double math_roundoff;  // The error of one rounding to the accumulator type.
  double extra;          // The value of --tolerance.
  Type rounded_to;       // One ulp of this type is allowed in addition.
  bool exact;            // The inputs cause no rounding, so the tolerance is zero.

  bool operator==(const Precision&) const = default;
};

// The expected output for one tensor. Each tolerance is stored as the exponent and the top five
// mantissa bits of a double, so that a value and its tolerance occupy ten bytes.
struct ExpectedOutput {
  View values;  // Its type is get_expected_type() of the tensor's type.
  std::uint16_t* tolerances;
};

// The data behind an Input or Output parameter of a reference.
struct ReferenceTensor {
  View view;
  ExpectedOutput expected;
  Precision precision;
};

}  // namespace kbench
