// Maps the keys of the report schema to struct members, for json_reader.hpp and json_writer.hpp.
// Stored reports depend on these keys, so a key must not change when its member is renamed.
#pragma once

#include <cmath>

#include "result/report.hpp"

namespace kbench {

// Each overload calls visit(key, member) for every serialized member, in output order.

void for_each_field(const Settings& settings, auto visit) {
  visit("cache", settings.cache);
  visit("shapes", settings.shapes);
  visit("strict", settings.strict);
  visit("tolerance", settings.tolerance);
  visit("sanitize", settings.sanitize);
}

void for_each_field(const Source& source, auto visit) {
  visit("path", source.path);
  visit("hash", source.hash);
}

void for_each_field(const KernelInfo& kernel, auto visit) {
  visit("name", kernel.name);
  visit("grid", kernel.grid);
  visit("block", kernel.block);
  visit("registers", kernel.registers);
  visit("shared_bytes", kernel.shared_bytes);
  visit("local_bytes", kernel.local_bytes);
  visit("launches", kernel.launches);
}

void for_each_field(const Result& result, auto visit) {
  visit("problem", result.problem);
  visit("params", result.params);
  visit("variant", result.variant);
  visit("verdict", result.verdict);
  visit("cause", result.cause);
  visit("reason", result.reason);
  visit("repeat", result.reproduction_command);
  visit("suite_verdict", result.suite_verdict);
  visit("rank", result.rank);
  visit("time_us", result.time_us);
  visit("time_ci_us", result.time_ci_us);
  visit("timer", result.timer);
  visit("wall_us", result.wall_us);
  visit("host_us", result.host_us);
  visit("speedup", result.speedup);
  visit("speedup_ci", result.speedup_ci);
  visit("limit_us", result.limit_us);
  visit("percent_of_limit", result.percent_of_limit);
  visit("max_abs_diff", result.max_abs_diff);
  visit("max_rel_diff", result.max_rel_diff);
  visit("bytes", result.bytes);
  visit("flops", result.flops);
  visit("kernels", result.kernels);
  visit("no_own_kernel", result.launches_only_framework_kernels);
  visit("profile", result.profile);
  visit("warnings", result.warnings);
  visit("runs_on", result.device_type);
  visit("baseline", result.baseline);
  visit("built_in", result.built_in);
  visit("problem_hash", result.problem_hash);
  visit("fingerprint", result.fingerprint);
  visit("reference", result.reference);
  visit("sources", result.sources);
  visit("flags", result.flags);
  visit("libraries", result.libraries);
  visit("clocks_mhz", result.clocks_mhz);
  visit("settings", result.settings);
  visit("variables", result.variables);
  visit("meta", result.meta);
  visit("seed", result.seed);
  visit("timestamp", result.timestamp);
  visit("rounds_us", result.samples_us);
  visit("reruns_us", result.rerun_samples_us);
}

template <class T>
concept HasFields = requires(T object) { for_each_field(object, [](auto, auto&) {}); };

template <class T>
concept IsOptional = requires(T value) { value.has_value(); };

// A map or a vector of key-value pairs. Both are serialized as a JSON object.
template <class T>
concept IsKeyValueRange = requires(T pairs) { pairs.begin()->second; };

template <class T>
concept IsStructVector = HasFields<typename T::value_type>;

// Returns whether `value` converts to Index without loss.
inline bool is_exact_integer(double value) {
  return std::fabs(value) < 0x1p63 && value == std::trunc(value);
}

}  // namespace kbench
