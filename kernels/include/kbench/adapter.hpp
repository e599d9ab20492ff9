// Wraps a function of any signature in a kbench::Entry. A module is compiled from a wrapper that
// includes this header and the source file, then expands KBENCH_EXPORT for each candidate name.
#pragma once

#include "abi.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace Eigen {
struct half;
struct bfloat16;
}  // namespace Eigen

namespace kbench::adapter {

template <class T, class U>
inline constexpr bool kIsSame = false;
template <class T>
inline constexpr bool kIsSame<T, T> = true;

template <class T, class... Candidates>
inline constexpr bool kIsOneOf = (kIsSame<const T, const Candidates> || ...);

// Returns the Type whose row lists T, ignoring const.
template <class T>
constexpr Type deduce_type() {
#define KBENCH_ROW(name, cxx_spelling, numpy_code, bit_count, kind, format, Storage, ...) \
  if (kIsOneOf<T, __VA_ARGS__>) return Type::name;
  KBENCH_ELEMENT_TYPES(KBENCH_ROW)
#undef KBENCH_ROW
  return kIsOneOf<T, void> ? Type::any : Type::other;
}

// Describes a parameter of type T, and converts an Argument to T.
template <class T>
struct ArgumentTraits {
  static constexpr Parameter kParameter{deduce_type<T>(), false};
  static T convert(const Argument& argument) {
    constexpr TypeKind kKind = get_type_traits(deduce_type<T>()).kind;
    if constexpr (kIsOneOf<T, float, double>) {
      return static_cast<T>(argument.real);
    } else if constexpr (kKind == TypeKind::signed_integer || kKind == TypeKind::unsigned_integer) {
      return static_cast<T>(argument.integer);
    } else {
      return *static_cast<T*>(argument.data);  // T is a reference's Input or Output.
    }
  }
};

template <class T>
struct ArgumentTraits<T*> {
  static constexpr Parameter kParameter{deduce_type<T>(), true};
  static T* convert(const Argument& argument) { return static_cast<T*>(argument.data); }
};

template <class T>
struct ArgumentTraits<const T&> : ArgumentTraits<T> {};

template <class T>
struct ArgumentTraits<T&> {
  static constexpr Parameter kParameter{Type::other, false};
  static T& convert(const Argument& argument) { return *static_cast<T*>(argument.data); }
};

template <auto Function, class... Parameters>
struct Thunk {
  static constexpr Parameter kParameters[] = {ArgumentTraits<Parameters>::kParameter...,
                                              {Type::other, false}};

  template <int... Indices>
  static void call([[maybe_unused]] Argument* arguments) {
    if constexpr (sizeof...(Indices) < sizeof...(Parameters)) {
      call<Indices..., sizeof...(Indices)>(arguments);
    } else {
      Function(ArgumentTraits<Parameters>::convert(arguments[Indices])...);
    }
  }
};

// The type of the placeholder that KBENCH_EXPORT finds if the source does not declare `name`.
struct UndefinedFunction {};

template <auto Function, class Return, class... Parameters>
Entry make_entry(Return (* /*function*/)(Parameters...)) {
  return {sizeof...(Parameters), Thunk<Function, Parameters...>::kParameters,
          &Thunk<Function, Parameters...>::template call<>};
}

template <auto Function>
Entry make_entry(const UndefinedFunction* /*function*/) {
  return {0, nullptr, nullptr};
}

}  // namespace kbench::adapter

// `::name` follows the using-directive only if the source declares no such name itself.
#define KBENCH_EXPORT(name)                                                               \
  namespace kbench_undefined {                                                            \
  [[maybe_unused]] constexpr kbench::adapter::UndefinedFunction name{};                   \
  }                                                                                       \
  using namespace kbench_undefined;                                                       \
  extern "C" __attribute__((visibility("default"))) kbench::Entry kbench_entry_##name() { \
    return kbench::adapter::make_entry<(&::name)>(&::name);                               \
  }
