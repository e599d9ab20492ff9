#include "export/gbench.hpp"

#include <algorithm>

#include "result/timing.hpp"
#include "util/json.hpp"

namespace kbench {
namespace {

// Follows Google Benchmark's naming of arguments, as in "softmax/tuned/n:1000/dtype:f32".
std::string format_benchmark_name(const Result& result) {
  std::string name = result.problem + "/" + result.variant;
  for (const auto& [param, value] : result.params) name += "/" + param + ":" + to_string(value);
  return replace_control_characters(name);
}

}  // namespace

std::string render_gbench(const Report& report) {
  std::map<std::string, ResultList> results_by_name;
  for (const Result& result : report.results)
    results_by_name[format_benchmark_name(result)].push_back(&result);

  Json benchmarks = Json::array();
  for (const auto& [name, results] : results_by_name) {
    const auto has_time = [](const Result* result) { return result->time_us.has_value(); };
    if (!std::ranges::all_of(results, has_time)) continue;
    // These files are compared with each other, so the timer must not change between runs.
    const std::string timer = find_common_timer(results);
    if (timer.empty()) continue;
    const double time_us = estimate_typical_time_us(estimate_run_times(results, timer));
    const SamplesByTimer& samples = results[0]->samples_us;
    benchmarks.push_back({{"name", name},
                          {"run_name", name},
                          {"run_type", "iteration"},
                          {"iterations", samples.contains(timer) ? samples.at(timer).size() : 1},
                          {"real_time", time_us},
                          {"cpu_time", time_us},
                          {"time_unit", "us"},
                          {"threads", 1},
                          {"label", timer}});
  }
  Json context = report.environment;
  context["date"] = report.results.empty() ? "" : report.results[0].timestamp;
  context["executable"] = "kbench";
  context["caches"] = Json::array();
  return dump_json({{"context", context}, {"benchmarks", benchmarks}}, 1) + "\n";
}

}  // namespace kbench
