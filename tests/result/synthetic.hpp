// Synthetic results for the tests of code that reads reports.
#pragma once

#include <random>

#include "result/report.hpp"

namespace kbench {

// Contains characters that need escaping in each output format.
inline constexpr const char* kMarkup =
    "=cmd|</script><img src=x onerror=\"document.title='owned'\">*a*`b`[c](d)&amp;\033[31m]]>";

// Returns a passing GPU result with a confidence interval of ±0.1% and the source `variant`.cu.
inline Result make_passing_result(const std::string& variant, double time_us,
                                  const std::string& problem = "add") {
  Result result;
  result.problem = problem;
  result.problem_hash = "hash-of-" + problem;
  result.params = {{"n", Index{1000}}, {"dtype", "f32"}};
  result.variant = variant;
  result.verdict = Verdict::pass;
  result.time_us = time_us;
  result.time_ci_us = {0.999 * time_us, 1.001 * time_us};
  result.timer = "cupti";
  for (int i = 0; i < 30; ++i)
    result.samples_us["cupti"].push_back(time_us * (1 + (i % 3 - 1) * 1e-3));
  result.device_type = "cuda";
  result.bytes = 8000;
  result.sources = {{variant + ".cu", "source-of-" + variant}};
  result.timestamp = "2027-01-01T00:00:00Z";
  return result;
}

inline Result make_failing_result(const std::string& variant, Verdict verdict = Verdict::wrong,
                                  const std::string& problem = "add") {
  Result result = make_passing_result(variant, 1, problem);
  result.verdict = verdict;
  result.cause = "precision";
  result.reason = "3 of 1000 outputs are off";
  result.time_us.reset();
  result.time_ci_us.reset();
  result.timer.reset();
  result.samples_us.clear();
  return result;
}

inline Result as_baseline(Result result) {
  result.baseline = result.built_in = true;
  return result;
}

inline Result with_meta(Result result, const Labels& meta) {
  result.meta = meta;
  return result;
}

inline Report make_report(std::vector<Result> results, const std::string& device = "GPU A") {
  return {0, false, {{"device", device}, {"architecture", "sm_90"}}, std::move(results)};
}

// Returns a random mix of letters, markup, control characters and multi-byte characters.
inline std::string generate_random_text(std::mt19937& rng) {
  const Strings special_characters{"<", ">", "&",    "\"", "|", "`",  "\n", "\r",
                                   ",", "=", "\033", "\\", "é", "漢", " "};
  std::string text;
  for (std::size_t count = 1 + rng() % 60; count > 0; --count) {
    text += rng() % 2 == 0 ? special_characters[rng() % special_characters.size()]
                           : std::string(1, 'a' + rng() % 26);
  }
  return text;
}

}  // namespace kbench
