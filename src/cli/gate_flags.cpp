#include "cli/gate_flags.hpp"

#include <algorithm>

#include "problem/expression.hpp"
#include "regression/build_command.hpp"
#include "util/error.hpp"

namespace kbench {

namespace {

// Returns the percentage `text` as a fraction.
double parse_threshold(const std::string& text) {
  const bool has_percent_sign = text.ends_with('%');
  const double percent = parse_real(text.substr(0, text.size() - has_percent_sign));
  if (percent <= 0) throw UsageError("'{}' is not a positive percentage, such as 3%", text);
  if (percent < 1 && !has_percent_sign) {
    throw UsageError("'{}' is ambiguous (fraction or percentage); use {:g}% or {:g}%", text,
                     100 * percent, percent);
  }
  return percent / 100;
}

// An empty value is an error, so that an unset variable in a CI script cannot disable the gate.
Parser::ValueHandler make_nonempty_handler(std::string& target) {
  return [&target](const std::string& value) {
    if (value.empty()) throw UsageError("the value is empty");
    target = value;
  };
}

}  // namespace

void add_threshold_flag(Parser& parser, std::optional<double>& threshold) {
  const auto on_value = [&threshold](const std::string& value) {
    if (!value.empty()) threshold = parse_threshold(value);
  };
  parser.add_option(
      "--threshold", "PERCENT", on_value,
      fmt::format("the smallest significant change; default: {:g}%", 100 * kDefaultThreshold));
}

RegressionFlags::RegressionFlags(Parser& parser) {
  parser.set_group("Regression gate");
  parser.add_option("--baseline", "OLD.json", make_nonempty_handler(options_.baseline),
                    "fail on a regression from this report");
  parser.add_option("--against", "GIT_REF", make_nonempty_handler(options_.git_ref),
                    "fail on a regression from this commit");
  parser.set_mutually_exclusive("--baseline", "--against");
  parser.add_option("--build", "COMMAND", options_.build_command,
                    "run COMMAND first, also in GIT_REF's tree");
  add_threshold_flag(parser, threshold_);
  parser.set_group("Options");
}

GateOptions RegressionFlags::get_options() const {
  if (threshold_ && options_.baseline.empty() && options_.git_ref.empty()) {
    throw UsageError("--threshold needs --baseline or --against");
  }
  GateOptions options = options_;
  options.threshold = threshold_.value_or(kDefaultThreshold);
  return options;
}

void build_work_tree(const Strings& arguments) {
  const bool shows_help =
      std::ranges::contains(arguments, "--help") || std::ranges::contains(arguments, "-h");
  const std::string command = find_flag_value(arguments, "--build");
  if (!command.empty() && !shows_help && !is_completing(arguments)) run_build_command(command);
}

}  // namespace kbench
