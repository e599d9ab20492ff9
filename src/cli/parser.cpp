#include "cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "cli/console.hpp"
#include "problem/expression.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

bool looks_like_flag(const std::string& argument) {
  return argument.size() > 1 && argument.starts_with('-');
}

Parser::ValueHandler with_flag_context(const std::string& flag,
                                       const Parser::ValueHandler& on_value) {
  return [=](const std::string& value) { with_error_context(flag, [&] { on_value(value); }); };
}

class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(30); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: kbench " + usage_ + "\n";
  }

 private:
  std::string usage_;
};

}  // namespace

std::string find_flag_value(const Strings& arguments, const std::string& flag) {
  std::string value;
  for (auto it = arguments.begin(); it != arguments.end() && *it != "--"; ++it) {
    if (it->starts_with(flag + "=")) value = it->substr(flag.size() + 1);
    if (*it == flag && it + 1 != arguments.end()) value = *++it;
  }
  return value;
}

Parser::Parser(const std::string& usage, const std::string& description,
               const std::string& examples)
    : app_(std::make_shared<CLI::App>(description)) {
  app_->formatter(std::make_shared<HelpFormatter>(usage));
  app_->footer("Examples:\n" + examples);
  app_->allow_extras();
}

void Parser::add_flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help)->group(group_);
}

void Parser::add_option(const std::string& name, const std::string& value_name,
                        const ValueHandler& on_value, const std::string& help) {
  app_->add_option_function<std::string>(name, with_flag_context(name, on_value), help)
      ->option_text(value_name)
      ->group(group_)
      ->take_last();
}

void Parser::add_option(const std::string& name, const std::string& value_name, std::string& target,
                        const std::string& help) {
  add_option(name, value_name, [&target](const std::string& value) { target = value; }, help);
}

void Parser::add_choice(const std::string& name, const Strings& choices, std::string& target,
                        const std::string& help) {
  const auto on_value = [choices, &target](const std::string& value) {
    if (!std::ranges::contains(choices, value)) {
      throw UsageError("'{}' is not allowed. {}", value, format_suggestion(value, choices));
    }
    target = value;
  };
  add_option(name, join(choices, "|"), on_value, help);
  add_completions(name, choices);
}

void Parser::add_count(const std::string& name, std::int64_t max_count, std::size_t& target,
                       const std::string& help) {
  const auto on_value = [max_count, &target](const std::string& value) {
    const Index count = evaluate_expression(value);
    if (count < 1 || count > max_count)
      throw UsageError("'{}' is not from 1 to {}", value, max_count);
    target = count;
  };
  add_option(name, "N", on_value, help);
}

void Parser::add_duration(const std::string& name, double& target_s, const std::string& help) {
  const auto on_value = [&target_s](const std::string& value) {
    target_s = parse_positive_real(value);
  };
  add_option(name, "SECONDS", on_value, fmt::format("{}; default: {:g}", help, target_s));
}

void Parser::add_repeated_option(const std::string& name, const std::string& value_name,
                                 const ValueHandler& on_value, const std::string& help) {
  // The option is not bound to a vector, because CLI11 would then split a value in square brackets.
  app_->add_option(name)
      ->description(help)
      ->each(with_flag_context(name, on_value))
      ->take_all()
      ->option_text(value_name)
      ->group(group_);
}

void Parser::add_repeated_option(const std::string& name, const std::string& value_name,
                                 Strings& target, const std::string& help) {
  const auto on_value = [&target](const std::string& value) { target.push_back(value); };
  add_repeated_option(name, value_name, on_value, help);
}

void Parser::add_assignments(const std::string& name, const std::string& key_name,
                             std::map<std::string, std::string>& target, const std::string& help) {
  const auto on_value = [key_name, &target](const std::string& value) {
    const std::size_t separator = value.find('=');
    if (separator == 0 || separator == std::string::npos) {
      throw UsageError("'{}' is not {}=VALUE", value, key_name);
    }
    target[value.substr(0, separator)] = value.substr(separator + 1);
  };
  add_repeated_option(name, key_name + "=VALUE", on_value, help);
}

void Parser::set_mutually_exclusive(const std::string& first_name, const std::string& second_name) {
  app_->get_option(first_name)->excludes(app_->get_option(second_name));
}

void Parser::add_completions(const std::string& name, const Strings& candidates) {
  for (const std::string& candidate : candidates) {
    if (!std::ranges::contains(completions_[name], candidate))
      completions_[name].push_back(candidate);
  }
}

bool Parser::was_given(const std::string& name) const { return app_->count(name) > 0; }

Strings Parser::list_flag_names() const {
  Strings names;
  for (const CLI::Option* option : app_->get_options()) names.push_back(option->get_name());
  return names;
}

bool Parser::consumes_next_argument(const std::string& flag) const {
  if (const CLI::Option* option = app_->get_option_no_throw(flag)) {
    return option->get_expected_min() > 0;
  }
  return flag.starts_with("--") && !flag.contains('=');
}

Strings Parser::list_positionals(const Strings& arguments) const {
  Strings positionals;
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != kCompletionMarker; ++i) {
    if (!looks_like_flag(arguments[i])) {
      positionals.push_back(arguments[i]);
    } else if (consumes_next_argument(arguments[i])) {
      ++i;
    }
  }
  return positionals;
}

Strings Parser::get_completions(const Strings& arguments) {
  const std::string last_argument = arguments.empty() ? "" : arguments.back();
  if (looks_like_flag(last_argument) && consumes_next_argument(last_argument))
    return completions_[last_argument];
  Strings candidates = list_positionals(arguments).empty() ? completions_[""] : Strings{};
  boost::push_back(candidates, list_flag_names());
  return candidates;
}

Strings Parser::parse(const Strings& arguments) {
  if (is_completing(arguments))
    throw CompletionResult(get_completions({arguments.begin(), arguments.end() - 1}));
  try {
    app_->parse(Strings(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    print_output(app_->help());
    throw HelpShown{};
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  Strings positionals = app_->remaining();
  const auto unknown_flag = std::ranges::find_if(positionals, looks_like_flag);
  if (unknown_flag == positionals.end()) return positionals;
  if (*unknown_flag == "--") {
    positionals.erase(unknown_flag);
    return positionals;
  }
  const std::string name = unknown_flag->substr(0, unknown_flag->find('='));
  Strings known_flags = list_flag_names();
  // Otherwise -D would be suggested for every one-letter flag, such as --n.
  if (name.starts_with("--")) {
    std::erase_if(known_flags, [](const std::string& flag) { return !flag.starts_with("--"); });
  }
  throw UsageError("unknown flag {}. {}{}", name, format_suggestion(name, known_flags),
                   unknown_flag_hint_);
}

}  // namespace kbench
