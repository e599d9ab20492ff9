#include "util/strict_json.hpp"

#include <set>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

constexpr int kMaxNestingDepth = 32;
// Inserting keys into an ordered_json object takes quadratic time.
constexpr int kMaxKeyCount = 10'000;

}  // namespace

std::string explain_syntax_error(const Json::exception& error) {
  const std::string_view message = error.what();
  const bool has_trailing_comma = message.contains("unexpected '}'; expected string") ||
                                  message.contains("unexpected ']'; expected '['");
  return get_first_lines(message.substr(message.find(' ') + 1), 1) +
         (has_trailing_comma ? "; remove the comma before it" : "");
}

Json parse_strict_json(std::string_view text) {
  std::vector<std::set<std::string>> open_object_keys;
  int key_count = 0;
  const auto validate = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth > kMaxNestingDepth) throw UsageError("nested over {} levels deep", kMaxNestingDepth);
    if ((event == Event::key || event == Event::object_start) && ++key_count > kMaxKeyCount) {
      throw UsageError("more than {} keys and objects", kMaxKeyCount);
    }
    if (event == Event::object_start) open_object_keys.emplace_back();
    if (event == Event::object_end) open_object_keys.pop_back();
    if (event == Event::key && !open_object_keys.back().insert(parsed.get<std::string>()).second) {
      throw UsageError("the key {} is repeated; keys must be unique within an object",
                       dump_json(parsed));
    }
    return true;
  };
  try {
    return Json::parse(text, validate, true, true);
  } catch (const Json::exception& error) {
    throw UsageError("not valid JSON in UTF-8: {}", explain_syntax_error(error));
  }
}

}  // namespace kbench
