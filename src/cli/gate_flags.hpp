// The flags of the regression gate.
#pragma once

#include "cli/parser.hpp"
#include "regression/regression_gate.hpp"

namespace kbench {

// Adds --threshold, whose value is stored in `threshold` as a fraction.
void add_threshold_flag(Parser& parser, std::optional<double>& threshold);

class RegressionFlags {
 public:
  explicit RegressionFlags(Parser& parser);

  // Call it after Parser::parse(). Throws UsageError if --threshold is given without a gate.
  [[nodiscard]] GateOptions get_options() const;

 private:
  GateOptions options_;
  std::optional<double> threshold_;
};

// Runs the command of --build in the work tree, if `arguments` has that flag. It must run before
// the problem is read, because a config may name directories that the command creates.
void build_work_tree(const Strings& arguments);

}  // namespace kbench
