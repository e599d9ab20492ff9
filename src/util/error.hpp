// Errors that terminate a command. Their messages are addressed to the user, and main() prints
// them.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace kbench {

enum class ExitCode { ok = 0, failed = 1, usage = 2, machine = 3, interrupted = 130 };

// Wraps fmt::vformat for code that does not link to fmt.
std::string format_message(fmt::string_view format, fmt::format_args arguments);

template <ExitCode Code>
struct Error : std::runtime_error {
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(format_message(format, fmt::make_format_args(args...))) {}
};

// An argument, a config or a report is invalid.
using UsageError = Error<ExitCode::usage>;
// The machine lacks a required device, tool or resource, or a system call failed.
using MachineError = Error<ExitCode::machine>;

// Returns `action()`. If that throws UsageError, prefixes the message with `context`, such as a
// file name or a config key.
template <class Action>
auto with_error_context(const std::string& context, Action action) {
  try {
    return action();
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", context, error.what());
  }
}

}  // namespace kbench
