// ECMAScript regular expressions. std::regex is slow to compile, so only regex.cpp instantiates it.
// It recurses once for each character that a repetition matches, so callers must bound that length.
#pragma once

#include <optional>

#include "util/text.hpp"

namespace kbench {

// Returns the first match of `pattern` in `text`, followed by its capture groups.
std::optional<Strings> search_regex(const std::string& text, const std::string& pattern);

}  // namespace kbench
