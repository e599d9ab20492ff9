// Parses user-written JSON, such as a config or a line of a manifest.
#pragma once

#include <string_view>

#include "util/json.hpp"

namespace kbench {

// Accepts comments, a BOM and CRLF line endings. Throws UsageError for a syntax error, for a
// duplicate key, and if `text` exceeds the limit on nesting depth or key count.
Json parse_strict_json(std::string_view text);

// Returns the parser's message for `error`, which includes the position.
std::string explain_syntax_error(const Json::exception& error);

}  // namespace kbench
