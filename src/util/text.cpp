#include "util/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>
#include <cmath>
#include <numeric>

#include "util/error.hpp"

namespace kbench {
namespace {

std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char ch : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution_cost = diagonal + (tolower(ch) == tolower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution_cost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

Strings format_assignments(const std::map<std::string, std::string>& values) {
  Strings assignments;
  for (const auto& [name, value] : values) assignments.push_back(fmt::format("{}={}", name, value));
  return assignments;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings parts;
  boost::split(parts, text, boost::is_any_of(separators));
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

Strings split_arguments(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  Strings arguments;
  try {
    for (const auto& argument : boost::tokenizer<Separator>(line, Separator("\\", " \t", "\"'"))) {
      if (!argument.empty()) arguments.push_back(argument);
    }
  } catch (const boost::escaped_list_error& error) {
    throw UsageError("cannot split '{}' into arguments: {}", line, error.what());
  }
  return arguments;
}

std::string format_suggestion(std::string_view input, const Strings& choices) {
  if (choices.empty()) return "No values are defined.";
  const auto get_distance = [input](const std::string& choice) {
    return compute_edit_distance(input, choice);
  };
  const auto nearest = std::ranges::min_element(choices, {}, get_distance);
  if (get_distance(*nearest) <= std::max<std::size_t>(2, input.size() / 3)) {
    return fmt::format("Did you mean '{}'?", *nearest);
  }
  return fmt::format("Choose from: {}.", join(choices));
}

std::string replace_control_characters(std::string_view text) {
  std::string result;
  for (const char ch : text) {
    const auto byte = static_cast<unsigned char>(ch);
    if (byte >= 0x80 && byte <= 0x9f && result.ends_with('\xc2')) {
      result.back() = '?';  // This is a C1 control character in UTF-8.
    } else if (ch != '\r') {
      result += iscntrl(byte) != 0 && ch != '\n' && ch != '\t' ? '?' : ch;
    }
  }
  return result;
}

std::string shell_quote(std::string_view argument) {
  if (!argument.empty() &&
      boost::all(argument, boost::is_alnum() || boost::is_any_of("_-+=.,/:@"))) {
    return std::string(argument);
  }
  return "'" + boost::replace_all_copy(std::string(argument), "'", "'\\''") + "'";
}

std::string get_first_lines(std::string_view text, std::size_t count) {
  constexpr std::size_t kMaxLineLength = 400;
  Strings lines;
  boost::split(lines, boost::trim_copy(std::string(text)), boost::is_any_of("\n"));
  if (lines.size() > count) {
    lines.resize(count);
    lines.emplace_back("...");
  }
  for (std::string& line : lines) {
    if (line.size() > kMaxLineLength) line.replace(kMaxLineLength, std::string::npos, "...");
  }
  return join(lines, "\n");
}

std::string format_significant(double value) {
  const double magnitude = std::fabs(value);
  if (magnitude >= 99.95) return fmt::format("{:.0f}", value);
  return fmt::format("{:#.3g}", value);
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (bytes < 1024) return fmt::format("{} {}", format_significant(bytes), unit);
    bytes /= 1024;
  }
  return format_significant(bytes) + " TiB";
}

std::string format_time(double time_us) {
  if (time_us < 1e3) return format_significant(time_us) + " µs";
  if (time_us < 1e6) return format_significant(time_us / 1e3) + " ms";
  return format_significant(time_us / 1e6) + " s";
}

}  // namespace kbench
