#include "problem/document.hpp"

#include <algorithm>
#include <cmath>

#include "util/paths.hpp"
#include "util/regex.hpp"
#include "util/strict_json.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxConfigBytes = 1 << 20;
// std::regex recurses once for each character.
constexpr std::size_t kMaxPatternInputLength = 200;

const Json& get_schema() {
  static const Json document = parse_json(read_file(get_data_directory() / "configs/schema.json"));
  return document;
}

Strings to_string_list(const Json& scalar_or_array) {
  return scalar_or_array.is_array() ? scalar_or_array.get<Strings>()
                                    : Strings{to_unquoted_text(scalar_or_array)};
}

bool has_json_type(const Json& value, const std::string& type) {
  if (type != "integer") return type == value.type_name();
  return value.is_number() && value.get<double>() == std::trunc(value.get<double>());
}

// Validates a value against the subset of JSON Schema keywords that configs/schema.json uses.
class SchemaValidator {
 public:
  SchemaValidator(const Json& value, const Json& rule, std::string field_path)
      : value_(value), rule_(resolve_reference(rule)), field_path_(std::move(field_path)) {}

  void validate() const {
    validate_value();
    if (value_.is_object()) validate_object();
    if (value_.is_array() && rule_.contains("items")) {
      for (std::size_t i = 0; i < value_.size(); ++i) {
        SchemaValidator(value_[i], rule_["items"], fmt::format("{}[{}]", field_path_, i))
            .validate();
      }
    }
  }

 private:
  static const Json& resolve_reference(const Json& rule) {
    // `rule` is part of the static schema, so the returned reference cannot dangle.
    if (!rule.contains("$ref")) return rule;  // NOLINT(bugprone-return-const-ref-from-parameter)
    return get_schema().at(Json::json_pointer(rule["$ref"].get<std::string>().substr(1)));
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw UsageError("{}{}{}", field_path_, field_path_.empty() ? "" : ": ", message);
  }

  void validate_value() const {
    if (rule_.contains("type")) {
      const Strings types = to_string_list(rule_["type"]);
      if (std::ranges::none_of(types,
                               [&](const auto& type) { return has_json_type(value_, type); })) {
        fail(fmt::format("expected {}, found {}", join(types, " or "), value_.type_name()));
      }
    }
    if (rule_.contains("enum") && !std::ranges::contains(rule_["enum"], value_)) {
      fail(fmt::format("{} is not allowed. {}", dump_json(value_),
                       format_suggestion(to_unquoted_text(value_), to_string_list(rule_["enum"]))));
    }
    if (value_.is_string() && rule_.contains("pattern")) {
      const auto text = value_.get<std::string>();
      if (text.size() > kMaxPatternInputLength ||
          !search_regex(text, rule_["pattern"].get<std::string>())) {
        fail(fmt::format("{} is not {}", dump_json(value_),
                         to_unquoted_text(rule_.at("description"))));
      }
    }
    if (value_.is_number() && rule_.contains("minimum") && value_ < rule_["minimum"]) {
      fail(fmt::format("must be at least {}", dump_json(rule_["minimum"])));
    }
    if (value_.is_number() && rule_.contains("maximum") && value_ > rule_["maximum"]) {
      fail(fmt::format("must be at most {}", dump_json(rule_["maximum"])));
    }
    if (value_.empty() && (rule_.contains("minItems") || rule_.contains("minProperties"))) {
      fail("must not be empty");
    }
  }

  void validate_object() const {
    const Json properties = rule_.value("properties", Json::object());
    const Json additional_properties = rule_.value("additionalProperties", Json::object());
    for (const auto& [key, item] : value_.items()) {
      if (rule_.contains("propertyNames"))
        SchemaValidator(key, rule_["propertyNames"], field_path_).validate();
      if (!properties.contains(key) && additional_properties == false) {
        Strings keys;
        for (const auto& property : properties.items()) keys.push_back(property.key());
        fail(fmt::format("unknown key \"{}\". {}", key, format_suggestion(key, keys)));
      }
      SchemaValidator(item, properties.value(key, additional_properties),
                      field_path_.empty() ? key : field_path_ + "." + key)
          .validate();
    }
    for (const std::string& key : rule_.value("required", Strings{})) {
      if (!value_.contains(key)) fail(fmt::format("the key \"{}\" is missing", key));
    }
  }

  const Json& value_;
  const Json& rule_;
  std::string field_path_;
};

}  // namespace

Json read_config(const fs::path& path) {
  const std::string text = read_file(path, kMaxConfigBytes);
  return with_error_context(path.string(), [&] { return parse_strict_json(text); });
}

void validate_config(const Json& config, const std::string& definition) {
  SchemaValidator(config, get_schema().at("$defs").at(definition), "").validate();
}

std::string to_unquoted_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

}  // namespace kbench
