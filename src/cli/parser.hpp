// Parses one command's flags and arguments. It wraps CLI11, which is slow to compile, so that only
// parser.cpp includes it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "util/text.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace kbench {

// Thrown after the text of --help is printed.
struct HelpShown : std::exception {};

// As the last argument, it makes a command throw CompletionResult instead of running. A real
// argument cannot contain a null byte.
inline constexpr std::string_view kCompletionMarker{"\0", 1};

inline bool is_completing(const Strings& arguments) {
  return !arguments.empty() && arguments.back() == kCompletionMarker;
}

// The arguments that are valid at the position of kCompletionMarker.
struct CompletionResult : std::exception {
  explicit CompletionResult(Strings valid_arguments) : candidates(std::move(valid_arguments)) {}
  Strings candidates;
};

// Returns the last value of `flag` in `arguments`, or "". Use it for a flag that is needed before
// parsing.
std::string find_flag_value(const Strings& arguments, const std::string& flag);

// In each add_* function, `value_name` is the placeholder that --help shows, and `target` must
// outlive the call of parse(). It keeps its initial value if the flag is absent.
class Parser {
 public:
  // Parses and stores a flag's value. parse() prefixes a UsageError from it with the flag's name.
  using ValueHandler = std::function<void(const std::string& value)>;

  Parser(const std::string& usage, const std::string& description, const std::string& examples);

  // --help lists the flags that are added after this call under `heading`.
  void set_group(const std::string& heading) { group_ = heading; }
  void add_flag(const std::string& name, bool& target, const std::string& help);

  // If one of these options is repeated, its last value applies.
  void add_option(const std::string& name, const std::string& value_name,
                  const ValueHandler& on_value, const std::string& help);
  void add_option(const std::string& name, const std::string& value_name, std::string& target,
                  const std::string& help);
  void add_choice(const std::string& name, const Strings& choices, std::string& target,
                  const std::string& help);
  // The value is an integer expression, such as 2^5, from 1 to `max_count`.
  void add_count(const std::string& name, std::int64_t max_count, std::size_t& target,
                 const std::string& help);
  // The value is a positive number of seconds. `help` gets the default appended.
  void add_duration(const std::string& name, double& target_s, const std::string& help);

  // These options collect all of their values.
  void add_repeated_option(const std::string& name, const std::string& value_name,
                           const ValueHandler& on_value, const std::string& help);
  void add_repeated_option(const std::string& name, const std::string& value_name, Strings& target,
                           const std::string& help);
  // Each value has the form `key_name`=VALUE.
  void add_assignments(const std::string& name, const std::string& key_name,
                       std::map<std::string, std::string>& target, const std::string& help);

  void set_mutually_exclusive(const std::string& first_name, const std::string& second_name);
  // Adds shell completions for the value of flag `name`, or for the first positional argument if
  // `name` is empty.
  void add_completions(const std::string& name, const Strings& candidates);
  // `hint` is appended to the error message for an unknown flag.
  void set_unknown_flag_hint(const std::string& hint) { unknown_flag_hint_ = " " + hint; }

  // After parse(), returns whether flag `name` was present, even with an empty value.
  [[nodiscard]] bool was_given(const std::string& name) const;
  // Returns the arguments that are neither a flag nor a flag's value, without parsing. An unknown
  // flag is assumed to have a value.
  [[nodiscard]] Strings list_positionals(const Strings& arguments) const;

  // Returns the positional arguments. Throws UsageError for an invalid value or an unknown flag.
  Strings parse(const Strings& arguments);

 private:
  [[nodiscard]] Strings list_flag_names() const;
  [[nodiscard]] bool consumes_next_argument(const std::string& flag) const;
  Strings get_completions(const Strings& arguments);

  std::shared_ptr<CLI::App> app_;
  std::map<std::string, Strings> completions_;
  std::string group_ = "Options";
  std::string unknown_flag_hint_;
};

}  // namespace kbench
