#include "util/regex.hpp"

#include <regex>

namespace kbench {

std::optional<Strings> search_regex(const std::string& text, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(pattern))) return {};
  return Strings(match.begin(), match.end());
}

}  // namespace kbench
