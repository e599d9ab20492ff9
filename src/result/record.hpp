// A self-contained result, stored as one line of a batch's journal.
#pragma once

#include <functional>

#include "result/report.hpp"

namespace kbench {

struct Record {
  std::string entry;  // Identifies the file and the case. Empty for a built-in variant.
  std::string key;    // The fingerprint of all inputs that are known before compilation.
  std::string group;  // Equal for results that were timed together.
  Result result;
  Labels environment;
  Labels source_texts;  // Maps the hash of each source and of the reference to its text.
  // Maps the path of each file that the variant depends on, and `key` does not cover, to its hash.
  Labels dependencies;
};

// Returns one line of JSON, including the newline.
std::string render_record(const Record& record);

// Returns nullopt if `line` has no "entry" key. Throws a UsageError that names the invalid field.
std::optional<Record> parse_record(std::string_view line);

// Calls visit(line, byte_offset) for each non-blank line of `file`, and prefixes any UsageError
// with the file name and line number. Stops at a record that a crash truncated. Returns the number
// of bytes before that record, or the file size.
std::size_t for_each_line(const fs::path& file,
                          const std::function<void(const std::string&, std::size_t)>& visit);

}  // namespace kbench
