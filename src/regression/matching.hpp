// Matches the variants of old reports with those of new ones.
#pragma once

#include <map>

#include "regression/comparison.hpp"

namespace kbench {

// Assigns the same key to the old and new results of one variant on one case.
class ResultMatcher {
 public:
  // Set `match_by_name` if all reports come from one run, in which variant names are unique.
  ResultMatcher(ReportSpan old_reports, ReportSpan new_reports, bool match_by_name);

  [[nodiscard]] std::string get_key(const Result& result) const;

 private:
  [[nodiscard]] std::string get_unaliased_key(const Result& result) const;

  bool match_by_name_;
  // Maps a new key to the old key of the same file, where the two runs spelled its path
  // differently.
  std::map<std::string, std::string> aliases_;
};

// Returns a key made of the problem name, problem hash and parameters of `result`.
std::string get_case_key(const Result& result);

}  // namespace kbench
