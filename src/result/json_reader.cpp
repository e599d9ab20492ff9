#include "result/json_reader.hpp"

#include <cstdint>
#include <utility>

#include "util/error.hpp"
#include "util/strict_json.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxReportNestingDepth = 32;

// The public member functions implement nlohmann's SAX interface.
class BindingSaxHandler {
 public:
  explicit BindingSaxHandler(const FieldBinding& root) : root_(root) {}

  bool null() {
    if (!stack_.empty() && stack_.back().is_array) record_mismatch(bind_next_value());
    return true;
  }
  bool boolean(bool value) { return store_scalar(value); }
  bool number_integer(Index value) { return store_scalar(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<Index>(value) ? store_scalar(static_cast<Index>(value))
                                       : store_scalar(static_cast<double>(value));
  }
  // Tools that represent every number as a float write 1000 as 1000.0.
  bool number_float(double value, const std::string& /*text*/) {
    return is_exact_integer(value) ? store_scalar(static_cast<Index>(value)) : store_scalar(value);
  }
  bool string(const std::string& value) { return store_scalar(std::string_view(value)); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return push_container(false); }
  bool start_array(std::size_t /*size*/) { return push_container(true); }
  bool end_object() { return end_array(); }
  bool end_array() {
    stack_.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    stack_.back().current_key = name;
    return true;
  }
  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                          const Json::exception& error) {
    throw UsageError("truncated or invalid JSON ({}); copy the file again or repeat its run",
                     explain_syntax_error(error));
  }

  std::optional<std::string> first_mismatch;

 private:
  struct Container {
    FieldBinding binding;
    bool is_array;
    std::size_t value_count = 0;
    std::string current_key;
  };

  FieldBinding bind_next_value() {
    if (stack_.empty()) return root_;
    Container& parent = stack_.back();
    const std::size_t index = parent.value_count++;
    if (parent.binding.target == nullptr) return {};
    return parent.is_array ? parent.binding.bind_element(parent.binding.target, index)
                           : parent.binding.bind_member(parent.binding.target, parent.current_key);
  }

  bool store_scalar(const JsonScalar& scalar) {
    const FieldBinding binding = bind_next_value();
    if (binding.set_scalar == nullptr || !binding.set_scalar(binding.target, scalar)) {
      record_mismatch(binding);
    }
    return true;
  }

  bool push_container(bool is_array) {
    if (stack_.size() == kMaxReportNestingDepth) {
      throw UsageError("JSON nesting depth exceeds the limit of {}", kMaxReportNestingDepth);
    }
    const FieldBinding binding = bind_next_value();
    const bool has_expected_type =
        is_array ? binding.bind_element != nullptr : binding.bind_member != nullptr;
    if (!has_expected_type) record_mismatch(binding);
    stack_.push_back({has_expected_type ? binding : FieldBinding{}, is_array});
    return true;
  }

  void record_mismatch(const FieldBinding& binding) {
    if (binding.target == nullptr || first_mismatch) return;
    std::string field_path;
    for (const Container& container : stack_) {
      field_path += container.is_array ? fmt::format("[{}]", container.value_count - 1)
                                       : (field_path.empty() ? "" : ".") + container.current_key;
    }
    first_mismatch = fmt::format("{}: it must be {}", field_path, binding.expected_type);
  }

  FieldBinding root_;
  std::vector<Container> stack_;
};

}  // namespace

std::optional<std::string> read_json(std::string_view text, const FieldBinding& root) {
  BindingSaxHandler handler(root);
  Json::sax_parse(text, &handler);
  return handler.first_mismatch;
}

}  // namespace kbench
