// Converts the structs that have a for_each_field() overload to JSON documents, and formats them.
#pragma once

#include "result/fields.hpp"
#include "util/json.hpp"

namespace kbench {

// Returns an integer if `value` has no fractional part, so that 1000 is not written as 1000.0.
inline Json make_json_number(double value) {
  return is_exact_integer(value) ? Json(static_cast<Index>(value)) : Json(value);
}

template <class T>
Json make_json(const T& value) {
  if constexpr (std::is_same_v<T, double>) {
    return make_json_number(value);
  } else if constexpr (std::is_same_v<T, Json> || std::is_integral_v<T> ||
                       std::is_convertible_v<T, std::string_view>) {
    return value;
  } else if constexpr (std::is_same_v<T, Verdict>) {
    return kVerdictNames.at(std::to_underlying(value));
  } else if constexpr (std::is_same_v<T, Value>) {
    return std::visit([](const auto& alternative) { return make_json(alternative); }, value);
  } else if constexpr (IsOptional<T>) {
    return value ? make_json(*value) : Json();
  } else if constexpr (HasFields<T> || IsKeyValueRange<T>) {
    // Json::object_t is a vector. Inserting by key takes linear time, and a reallocation
    // deep-copies the members, so the capacity is reserved and the members are appended.
    Json::object_t members;
    const auto append_member = [&](std::string_view key, const auto& member) {
      members.emplace_back(key, make_json(member));
    };
    if constexpr (HasFields<T>) {
      std::size_t field_count = 0;
      for_each_field(value, [&](std::string_view, const auto&) { ++field_count; });
      members.reserve(field_count);
      for_each_field(value, append_member);
    } else {
      members.reserve(value.size());
      for (const auto& [key, member] : value) append_member(key, member);
    }
    return members;
  } else {
    Json::array_t elements;
    elements.reserve(value.size());
    for (const auto& element : value) elements.push_back(make_json(element));
    return elements;
  }
}

// Formats `document` with one line for each member that is an object or an array, and one line for
// each element of an array of structs, so that the file is compact and readable in a diff. Elements
// are converted one at a time, to limit the peak memory of a large leaderboard.
template <HasFields Document>
std::string format_json_document(const Document& document) {
  std::string text = "{";
  const auto append_key = [&](std::string_view key, bool starts_line) {
    if (text.size() > 1) text += starts_line ? ",\n " : ", ";
    text += dump_json(key) + ": ";
  };
  for_each_field(document, [&]<class Member>(std::string_view key, const Member& member) {
    if constexpr (IsStructVector<Member>) {
      append_key(key, true);
      text += '[';
      for (const auto& element : member) {
        text += &element == member.data() ? "\n  " : ",\n  ";
        const Json value = make_json(element);
        text += dump_json(value);
      }
      text += ']';
    } else {
      const Json value = make_json(member);
      append_key(key, value.is_structured());
      text += dump_json(value);
    }
  });
  text += "}\n";
  return text;
}

}  // namespace kbench
