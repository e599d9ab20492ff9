// Parses JSON directly into the structs that have a for_each_field() overload, through nlohmann's
// SAX interface. Building a document first is too slow for a large leaderboard. Unknown keys are
// ignored, and a member whose key is missing or null keeps its default value.
#pragma once

#include <algorithm>
#include <utility>

#include "result/fields.hpp"

namespace kbench {

using JsonScalar = std::variant<bool, Index, double, std::string_view>;

// The type-erased destination of one JSON value. If `target` is null, the value is discarded.
struct FieldBinding {
  void* target = nullptr;
  const char* expected_type = "";  // Completes the error message "it must be ...".
  // At most one of these is set, depending on whether `target` is a scalar, an object or an array.
  bool (*set_scalar)(void* target, const JsonScalar& scalar) = nullptr;
  FieldBinding (*bind_member)(void* target, std::string_view key) = nullptr;
  FieldBinding (*bind_element)(void* target, std::size_t index) = nullptr;
};

// Parses `text` into `root`, and returns the first type mismatch, if there is one, for example
// "results[3].time_us: it must be a number". A mismatch does not stop the parser, so that the
// caller can check the schema version first. Throws UsageError if `text` is not valid JSON.
std::optional<std::string> read_json(std::string_view text, const FieldBinding& root);

// Returns false if T cannot represent `value`.
template <class T, class Scalar>
bool assign_scalar(T& target, Scalar value) {
  constexpr bool kIsString = std::is_same_v<Scalar, std::string_view>;
  constexpr bool kIsNumber = std::is_same_v<Scalar, Index> || std::is_same_v<Scalar, double>;
  if constexpr (kIsString && std::is_same_v<T, Verdict>) {
    const auto* it = std::ranges::find(kVerdictNames, value);
    if (it == kVerdictNames.end()) return false;
    target = static_cast<Verdict>(it - kVerdictNames.begin());
  } else if constexpr (kIsString && std::is_assignable_v<T&, std::string>) {
    target = std::string(value);
  } else if constexpr (std::is_same_v<T, Scalar> || (kIsNumber && std::is_same_v<T, Value>)) {
    target = value;
  } else if constexpr (kIsNumber && std::is_same_v<T, double>) {
    target = static_cast<double>(value);
  } else if constexpr (std::is_same_v<Scalar, Index> && std::is_integral_v<T> &&
                       !std::is_same_v<T, bool>) {
    if (!std::in_range<T>(value)) return false;
    target = static_cast<T>(value);
  } else {
    return false;
  }
  return true;
}

template <class T>
bool set_scalar(void* target, const JsonScalar& scalar) {
  return std::visit([=](auto value) { return assign_scalar(*static_cast<T*>(target), value); },
                    scalar);
}

template <class T>
FieldBinding bind_field(T& target);

template <class T>
FieldBinding bind_member(void* target, std::string_view key) {
  T& object = *static_cast<T*>(target);
  if constexpr (HasFields<T>) {
    FieldBinding binding;
    for_each_field(object, [&]<class Member>(std::string_view field_key, const Member& member) {
      // for_each_field() passes const references, but `object` is mutable.
      if (field_key == key) binding = bind_field(const_cast<Member&>(member));
    });
    return binding;
  } else if constexpr (requires { object.emplace_back(); }) {
    return bind_field(object.emplace_back(key, Value{}).second);
  } else {
    return bind_field(object[std::string(key)]);
  }
}

template <class T>
FieldBinding bind_element(void* target, std::size_t index) {
  T& elements = *static_cast<T*>(target);
  if constexpr (requires { elements.emplace_back(); }) {
    return bind_field(elements.emplace_back());
  } else {
    return index < elements.size() ? bind_field(elements[index])
                                   : FieldBinding{target, "absent: the list is too long"};
  }
}

template <class T>
FieldBinding bind_field(T& target) {
  if constexpr (IsOptional<T>) {
    return bind_field(target.emplace());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {&target, "a string", set_scalar<T>};
  } else if constexpr (std::is_same_v<T, Verdict>) {
    return {&target, "a verdict, such as \"pass\"", set_scalar<T>};
  } else if constexpr (std::is_same_v<T, Value>) {
    return {&target, "a number or a string", set_scalar<T>};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {&target, "true or false", set_scalar<T>};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return {&target, std::is_integral_v<T> ? "an integer in range" : "a number", set_scalar<T>};
  } else if constexpr (HasFields<T> || IsKeyValueRange<T>) {
    return {&target, "an object", nullptr, bind_member<T>};
  } else {
    return {&target, "a list", nullptr, nullptr, bind_element<T>};
  }
}

}  // namespace kbench
