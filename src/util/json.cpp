#include "util/json.hpp"

namespace kbench {

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text) { return Json::parse(text); }

bool is_json(std::string_view text) { return Json::accept(text); }

}  // namespace kbench
