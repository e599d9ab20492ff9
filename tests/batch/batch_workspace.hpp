// Fixture that runs small batches on the CPU.
#pragma once

#include <fmt/core.h>

#include "support/workspace.hpp"
#include "util/files.hpp"

namespace kbench {

using VerdictsByVariant = std::map<std::string, std::string>;

inline const std::string kSmallCaseFlags = " --device cpu --shapes timed --param n=100 ";

inline std::vector<Json> parse_json_lines(const std::string& text) {
  std::vector<Json> lines;
  for (const std::string& line : split(text, "\n")) {
    if (!line.empty()) lines.push_back(parse_json(line));
  }
  return lines;
}

// Returns the verdicts in the JSON Lines `text`, excluding built-in variants. Fails the test if a
// variant has more than one record.
inline VerdictsByVariant parse_verdicts(const std::string& text) {
  VerdictsByVariant verdicts;
  for (const Json& record : parse_json_lines(text)) {
    if (record["built_in"]) continue;
    EXPECT_TRUE(verdicts.emplace(record["variant"], record["verdict"]).second) << record["variant"];
  }
  return verdicts;
}

inline const std::string kWrongSoftmaxSource =
    "void solve(const float*, float* y, int) { y[0] = 2; }";

class BatchWorkspace : public Workspace {
 protected:
  static std::string make_batch_command(const std::string& arguments = "in") {
    return "kbench batch --out j.jsonl --format jsonl" + kSmallCaseFlags + arguments;
  }
  [[nodiscard]] CommandResult run_batch(const std::string& arguments = "in") const {
    return run_shell(make_batch_command(arguments));
  }
  [[nodiscard]] std::string read_journal_text() const { return read_file(get_path("j.jsonl")); }
  void add_softmax_entry(const std::string& name, const std::string& source) const {
    write_text("in/softmax/" + name + ".cpp", source);
  }
};

}  // namespace kbench
