// A variant: code that solves a problem.
#pragma once

#include <string>

#include "problem/build_spec.hpp"

namespace kbench {

struct Variant {
  std::string name;
  BuildSpec build_spec;
  bool is_baseline = false;
  Strings dtypes;                   // The dtypes that it supports, or empty for all.
  Strings arguments;                // The command-line arguments that select it.
  bool is_named_file = false;       // The user named its file, so the problem does not list it.
  bool uses_torch_compile = false;  // It is a Python variant that runs under torch.compile.
  std::string revision;  // The abbreviated commit that it comes from, or empty for the work tree.

  // Unlike `name`, this is unique among the variants of a case.
  [[nodiscard]] std::string get_label() const {
    return revision.empty() ? name : name + "@" + revision;
  }
};

}  // namespace kbench
