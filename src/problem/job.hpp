#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "problem/problem.hpp"

namespace kbench {

// A problem with the parameter values to sweep and the variants to select, as the user wrote them.
struct Job {
  std::shared_ptr<const Problem> problem;
  std::map<std::string, Strings> sweep;
  Strings variants;  // The names of the built-in variants to run. Empty selects the config's list.
  Strings files;     // The user's own variants.
  fs::path suite_file;      // Empty unless a suite lists the job.
  bool with_torch = false;  // The PyTorch baselines are selected too.

  [[nodiscard]] bool selects_variant(const std::string& name) const {
    return variants.empty() || std::ranges::contains(variants, name);
  }
};

}  // namespace kbench
