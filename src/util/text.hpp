// String splitting, quoting and formatting.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kbench {

using Strings = std::vector<std::string>;

std::string join(const Strings& parts, std::string_view separator = ", ");
// Returns "NAME=VALUE" for each entry of `values`.
Strings format_assignments(const std::map<std::string, std::string>& values);
// Splits `text` at any character in `separators`. Parts are trimmed, and empty parts are kept.
Strings split(std::string_view text, std::string_view separators);
// Splits the command line `line` into arguments as a shell would, without any expansion.
Strings split_arguments(const std::string& line);

// Returns "Did you mean 'x'?" if one of `choices` is within a small edit distance of `input`, or
// else a sentence that lists `choices`.
std::string format_suggestion(std::string_view input, const Strings& choices);

// Removes carriage returns and replaces other control characters, except tab and newline, with "?",
// so that `text` cannot send escape sequences to a terminal.
std::string replace_control_characters(std::string_view text);
// Quotes `argument` for a POSIX shell, if it contains a special character.
std::string shell_quote(std::string_view argument);
// Returns the first `count` lines of `text`, followed by "..." if it has more. Long lines are
// truncated.
std::string get_first_lines(std::string_view text, std::size_t count);

std::string format_bytes(double bytes);
std::string format_time(double time_us);
// Formats `value` with three significant digits. A large value is written without an exponent.
std::string format_significant(double value);

template <class Items>
Strings get_names(const Items& items) {
  Strings names;
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

template <class Items>
const typename Items::value_type* find_by_name(const Items& items, std::string_view name) {
  for (const auto& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

}  // namespace kbench
