// Reads a config file and validates it against configs/schema.json.
#pragma once

#include <string>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/json.hpp"

namespace kbench {

// Accepts comments, a byte order mark and CRLF line endings. Rejects duplicate keys.
Json read_config(const fs::path& path);

// Throws UsageError unless `config` matches the schema's `definition`: "problem" or "suite".
void validate_config(const Json& config, const std::string& definition);

// Returns a string `value` without quotes, and any other `value` serialized as JSON.
std::string to_unquoted_text(const Json& value);

}  // namespace kbench
