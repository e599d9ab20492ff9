#include "result/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <climits>
#include <set>

namespace kbench {

std::string format_case_label(const Result& result) {
  std::string label = result.problem;
  for (const auto& [name, value] : result.params) label += " " + name + "=" + to_string(value);
  return label;
}

std::string explain_verdict(const Result& result) {
  const std::string cause = result.is_failure() && result.cause ? " (" + *result.cause + ")" : "";
  return to_string(result.verdict) + cause + (result.reason ? ": " + *result.reason : "");
}

Strings format_settings_flags(const Settings& settings) {
  const Settings defaults;
  Strings flags;
  if (settings.cache != defaults.cache) flags.push_back("--cache " + settings.cache);
  if (settings.shapes != defaults.shapes) flags.push_back("--shapes " + settings.shapes);
  if (settings.strict) flags.emplace_back("--strict");
  if (settings.tolerance > 0) flags.push_back(fmt::format("--tolerance {}", settings.tolerance));
  if (settings.sanitize) flags.emplace_back("--sanitize");
  return flags;
}

std::string describe_settings(const Result& result) {
  Strings parts = format_settings_flags(result.settings);
  boost::push_back(parts, format_assignments(result.variables));
  return join(parts, " ");
}

void assign_ranks(std::span<Result> results) {
  std::vector<Result*> pointers;
  for (Result& result : results) pointers.push_back(&result);
  assign_ranks(pointers);
}

void assign_ranks(const std::vector<Result*>& results) {
  std::vector<Result*> timed_results;
  for (Result* result : results) {
    result->rank.reset();
    if (result->time_us && result->time_ci_us) timed_results.push_back(result);
  }
  std::ranges::stable_sort(timed_results, {}, &Result::time_us);
  const Result* fastest_of_rank = nullptr;
  for (int position = 1; Result* result : timed_results) {
    if (fastest_of_rank == nullptr ||
        (*result->time_ci_us)[0] > (*fastest_of_rank->time_ci_us)[1]) {
      fastest_of_rank = result;
      result->rank = position;
    }
    result->rank = fastest_of_rank->rank;
    ++position;
  }
}

bool compare_by_rank(const Result* a, const Result* b) {
  const auto make_sort_key = [](const Result* result) {
    return std::tuple(result->rank.value_or(INT_MAX), !result->time_us, result->time_us,
                      !result->is_failure());
  };
  return make_sort_key(a) < make_sort_key(b);
}

Strings list_library_baselines(const ResultList& results) {
  std::map<std::string, double> times_us;
  std::set<std::string> cpu_names{"cpu"};
  bool is_on_gpu = false;
  for (const Result* result : results) {
    if (!result->time_us) continue;
    for (const auto& [name, speedup] : result->speedup) times_us[name] = speedup * *result->time_us;
    is_on_gpu |= result->timer != "host";
    if (result->timer == "host") cpu_names.insert(result->variant);
  }
  Strings names;
  for (const auto& [name, time_us] : times_us) {
    const bool is_pytorch = name == "torch-eager" || name == "torch-compile";
    if (!is_pytorch && !(is_on_gpu && cpu_names.contains(name))) names.push_back(name);
  }
  std::ranges::stable_sort(names, {}, [&](const std::string& name) { return times_us[name]; });
  return names;
}

std::vector<ResultList> group_results_by_case(const Report& report) {
  std::vector<ResultList> groups;
  std::map<std::string, std::size_t> group_indices;
  for (const Result& result : report.results) {
    const auto [it, is_new] = group_indices.try_emplace(
        fmt::format("{} {} {}", format_case_label(result), result.problem_hash, result.seed),
        groups.size());
    if (is_new) groups.emplace_back();
    groups[it->second].push_back(&result);
  }
  for (ResultList& group : groups) std::ranges::stable_sort(group, compare_by_rank);
  return groups;
}

}  // namespace kbench
