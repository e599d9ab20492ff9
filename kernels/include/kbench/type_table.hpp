// The table of element types, from which every list of types and every property of a type derives.
// To add a type, append a row, define its storage type (see half_storage.hpp), and add its name to
// configs/schema.json.
//
// KBENCH_ELEMENT_TYPES(ROW) expands ROW once for each type, with these arguments:
//   name          The enumerator of kbench::Type, and the type's name in configs.
//   cxx_spelling  The type in generated source code and in messages.
//   numpy_code    The type in a .npy header, without the byte order. Empty if NumPy has none.
//   bit_count     The size of one element in bits.
//   kind          An enumerator of TypeKind, which includes the signedness.
//   format        The FloatFormat. Integers are loaded as doubles, so they have the format of f64.
//   Storage       A type with the element's layout that converts to and from double.
//   ...           The C++ types that denote this type in the signature of an entry point.
//                 adapter.hpp forward-declares those that are classes.
#pragma once

#include "portable.hpp"

// clang-format off
#define KBENCH_ELEMENT_TYPES(ROW) \
  ROW(f32,  "float",          "f4", 32, floating_point,   kF32Format,  float,         float) \
  ROW(f16,  "kbench::f16",    "f2", 16, floating_point,   kF16Format,  F16Storage,    __half, Eigen::half) \
  ROW(bf16, "kbench::bf16",   "",   16, floating_point,   kBf16Format, Bf16Storage,   __nv_bfloat16, Eigen::bfloat16) \
  ROW(f64,  "double",         "f8", 64, floating_point,   kF64Format,  double,        double) \
  ROW(i8,   "signed char",    "i1",  8, signed_integer,   kF64Format,  std::int8_t,   signed char, char) \
  ROW(u8,   "unsigned char",  "u1",  8, unsigned_integer, kF64Format,  std::uint8_t,  unsigned char, bool) \
  ROW(i16,  "short",          "i2", 16, signed_integer,   kF64Format,  std::int16_t,  short) \
  ROW(u16,  "unsigned short", "u2", 16, unsigned_integer, kF64Format,  std::uint16_t, unsigned short) \
  ROW(i32,  "int",            "i4", 32, signed_integer,   kF64Format,  std::int32_t,  int) \
  ROW(u32,  "unsigned",       "u4", 32, unsigned_integer, kF64Format,  std::uint32_t, unsigned) \
  ROW(i64,  "long",           "i8", 64, signed_integer,   kF64Format,  std::int64_t,  long, long long) \
  ROW(u64,  "unsigned long",  "u8", 64, unsigned_integer, kF64Format,  std::uint64_t, unsigned long, unsigned long long)
// clang-format on

namespace kbench {

// The element type of a tensor, or the type of a scalar.
enum class Type : int {
#define KBENCH_ROW(name, ...) name,
  KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW
  // These two occur only in signatures: the pointee of a void*, and any type without a row.
  any,
  other
};

enum class TypeKind { floating_point, signed_integer, unsigned_integer, none };

struct FloatFormat {
  int mantissa_bits;  // Excludes the implicit leading bit.
  double smallest_normal;
  double largest;
};

inline constexpr FloatFormat kF16Format{10, 0x1p-14, 65504.0};
inline constexpr FloatFormat kBf16Format{7, 0x1p-126, 0x1.fep127};
inline constexpr FloatFormat kF32Format{23, 0x1p-126, 0x1.fffffep127};
inline constexpr FloatFormat kF64Format{52, 0x1p-1022, 0x1.fffffffffffffp1023};

struct TypeTraits {
  int bit_count;
  TypeKind kind;
  FloatFormat format;
};

// Type::any and Type::other have a `bit_count` of 0 and the kind `none`.
KBENCH_FN constexpr TypeTraits get_type_traits(Type type) {
  switch (type) {
#define KBENCH_ROW(name, cxx_spelling, numpy_code, bit_count, kind, format, ...) \
  case Type::name: {                                                             \
    constexpr TypeTraits kTraits{bit_count, TypeKind::kind, format};             \
    return kTraits;                                                              \
  }
    KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW
    case Type::any:
    case Type::other:
      break;
  }
  return {0, TypeKind::none, {}};
}

}  // namespace kbench
