// The JSON type. Objects preserve key order, since the order of a config's keys is significant.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace kbench {

using Json = nlohmann::ordered_json;

// Serializes `value`. Invalid UTF-8, which a variant's name or output may contain, becomes U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

// These wrap Json::parse and Json::accept, which are slow to compile, so as to instantiate them
// once.
Json parse_json(std::string_view text);
bool is_json(std::string_view text);

}  // namespace kbench

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  template <class AnyJson>
  static void to_json(AnyJson& json, const std::optional<T>& value) {
    json = value ? AnyJson(*value) : AnyJson();
  }
  template <class AnyJson>
  static void from_json(const AnyJson& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.template get<T>());
  }
};

// Defines to_json() and from_json() for the listed members of `Struct`. It replaces
// NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE, which does not support ordered_json in version 3.11.
#define KBENCH_JSON_FIELDS(Struct, ...)                                                      \
  inline void to_json(Json& nlohmann_json_j, const Struct& nlohmann_json_t) {                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                 \
  }                                                                                          \
  inline void from_json(const Json& nlohmann_json_j, Struct& nlohmann_json_t) { /* NOLINT */ \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))               \
  }
