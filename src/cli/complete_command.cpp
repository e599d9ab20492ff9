#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"

namespace kbench {
namespace {

// Dispatches the command with kCompletionMarker, so that the completions come from the flags that
// the command itself declares.
Strings list_completion_candidates(Strings arguments) {
  arguments.emplace_back(kCompletionMarker);
  try {
    dispatch_command(arguments);
  } catch (const CompletionResult& result) {
    return result.candidates;
  }
  return {};
}

}  // namespace

ExitCode execute_complete(const Strings& arguments) {
  if (arguments.size() != 2) throw UsageError("--complete takes a command line and its last token");
  const std::string &line = arguments[0], &replaced_suffix = arguments[1];
  Strings tokens = split_arguments(line);
  if (line.ends_with(' ')) tokens.emplace_back();
  if (tokens.size() < 2 || !tokens.back().ends_with(replaced_suffix)) return ExitCode::ok;
  const std::string last_token = tokens.back();
  tokens = Strings(tokens.begin() + 1, tokens.end() - 1);

  // In --dtype=f32,f1 the prefix to complete is f1.
  const std::size_t equals_index =
      last_token.starts_with("--") ? last_token.find('=') : std::string::npos;
  if (equals_index != std::string::npos) tokens.push_back(last_token.substr(0, equals_index));
  const std::size_t prefix_index = last_token.find_last_of("=,") + 1;
  const std::string prefix = last_token.substr(prefix_index);
  for (const std::string& candidate : list_completion_candidates(tokens)) {
    if (!candidate.starts_with(prefix) || candidate.starts_with('-') != prefix.starts_with('-'))
      continue;
    const std::string completed_token = last_token.substr(0, prefix_index) + candidate;
    print_output(completed_token.substr(last_token.size() - replaced_suffix.size()) + "\n");
  }
  return ExitCode::ok;
}

}  // namespace kbench
