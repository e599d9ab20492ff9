// A run's results with its environment. docs/reports.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device/measurement.hpp"
#include "problem/problem.hpp"
#include "util/fingerprint.hpp"

namespace kbench {

enum class Verdict { pass, wrong, crash, timeout, build_error, unverifiable, skipped };

inline constexpr std::array<const char*, 7> kVerdictNames{
    "pass", "wrong", "crash", "timeout", "build-error", "unverifiable", "skipped"};

inline std::string to_string(Verdict verdict) {
  return kVerdictNames.at(std::to_underlying(verdict));
}

using Interval = std::array<double, 2>;
using Labels = std::map<std::string, std::string>;
// Maps a timer's name to its samples, in µs.
using SamplesByTimer = std::map<std::string, std::vector<double>>;

// The options that affect the meaning of a verdict or a time.
struct Settings {
  std::string cache = "cold";
  std::string shapes = "all";
  bool strict = false;
  double tolerance = 0;
  bool sanitize = false;

  bool operator==(const Settings&) const = default;
};

struct Source {
  std::string path;
  std::string hash;  // The key of the file's text in Report::sources.
};

struct Result {
  std::string problem;
  std::vector<std::pair<std::string, Value>> params;
  std::string variant;
  Verdict verdict = Verdict::skipped;
  std::optional<std::string> cause, reason;
  std::optional<std::string> reproduction_command;  // A command line that reproduces the failure.
  std::optional<std::string> suite_verdict;  // "pass" or "fail" under the source suite's check.

  // The fields of this block are set only if `verdict` is pass.
  std::optional<int> rank;
  std::optional<double> time_us;
  std::optional<Interval> time_ci_us;
  std::optional<std::string> timer;
  std::optional<double> wall_us, host_us;
  std::map<std::string, double> speedup;
  std::map<std::string, Interval> speedup_ci;
  std::optional<double> limit_us, percent_of_limit;
  SamplesByTimer samples_us;
  std::vector<SamplesByTimer>
      rerun_samples_us;  // One for each regression-gate rerun in a new worker.

  std::optional<double> max_abs_diff, max_rel_diff;
  double bytes = 0, flops = 0;
  std::vector<KernelInfo> kernels;
  bool launches_only_framework_kernels = false;  // The variant launched only a framework's kernels.
  std::optional<std::string> profile;
  Strings warnings;

  std::string device_type;  // "cuda" or "cpu".
  bool baseline = false;
  bool built_in = false;  // The problem's config lists the variant.
  std::string problem_hash;
  // The hash of the program, the reference and the settings. Empty if the program was not loaded.
  std::string fingerprint;
  std::optional<Source> reference;
  std::vector<Source> sources;
  Strings flags;
  Strings libraries;
  std::map<std::string, int> clocks_mhz;
  Settings settings;
  Labels variables;  // The environment variables that can affect the output or speed.
  Labels meta;
  std::uint64_t seed = 0;
  std::string timestamp;

  // The remaining fields are not serialized.
  Dependencies dependencies, reference_dependencies;  // The inputs of `fingerprint`.
  std::string entry;                                  // Record::entry, if read from a journal.
  std::string revision;                               // A copy of Variant::revision.

  // Returns whether `host_us` exceeds `time_us` by more than launch and synchronization explain.
  [[nodiscard]] bool has_long_host_time() const {
    constexpr double kLaunchAllowanceUs = 100;
    return host_us && time_us && *host_us > 2 * *time_us + kLaunchAllowanceUs;
  }

  [[nodiscard]] bool is_failure() const {
    return verdict != Verdict::pass && verdict != Verdict::skipped;
  }
};

struct Report {
  std::uint64_t seed = 0;
  bool interrupted = false;
  Labels environment;
  std::vector<Result> results;
  Labels sources;  // Maps a source's hash to its text.
  fs::path file;   // The file that the report was read from, or empty.

  // Returns environment[name], or "" if there is no such key.
  [[nodiscard]] std::string get_environment_value(const std::string& name) const {
    const auto it = environment.find(name);
    return it == environment.end() ? "" : it->second;
  }
};

}  // namespace kbench
