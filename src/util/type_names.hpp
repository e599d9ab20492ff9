// The names of element types in configs, in C++ and in NumPy.
#pragma once

#include <array>
#include <kbench/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kbench {

// kbench/type_table.hpp documents the fields.
struct TypeName {
  Type type;
  std::string_view name;
  std::string_view cxx_spelling;
  std::string_view numpy_code;
};

// Indexed by the value of Type.
inline constexpr std::array kTypeNames{
#define KBENCH_ROW(name, cxx_spelling, numpy_code, ...) \
  TypeName{Type::name, #name, cxx_spelling, numpy_code},
    KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW
    // These two have no row, because they occur only in signatures.
    TypeName{Type::any, "any", "void", ""},
    TypeName{Type::other, "other", "(another type)", ""},
};

inline std::string_view get_cxx_name(Type type) {
  return kTypeNames.at(static_cast<std::size_t>(type)).cxx_spelling;
}

// Returns the names of the floating-point types, in the order of Type.
inline std::vector<std::string> list_float_type_names() {
  std::vector<std::string> names;
  for (const TypeName& type_name : kTypeNames) {
    if (is_float(type_name.type)) names.emplace_back(type_name.name);
  }
  return names;
}

}  // namespace kbench
