#include "engine/result_builder.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <cmath>

#include "engine/identity.hpp"
#include "result/ranking.hpp"
#include "timing/host_time.hpp"
#include "timing/limit_probes.hpp"
#include "timing/timer_selection.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// The clock counts as steady if its minimum is at least this fraction of its maximum.
constexpr double kMinSteadyClockRatio = 0.98;

std::string format_reproduction_command(const Variant& variant, const Case& failed_case,
                                        std::uint64_t seed, const RunOptions& options) {
  Strings arguments{"kbench", failed_case.problem->target};
  if (!options.python.empty()) boost::push_back(arguments, Strings{"--python", options.python});
  boost::push_back(arguments, failed_case.get_arguments());
  boost::push_back(arguments, Strings{"--seed", std::to_string(seed)});
  boost::push_back(arguments, split_arguments(join(format_settings_flags(options.settings), " ")));
  for (const std::string& assignment : format_assignments(options.get_recorded_variables())) {
    boost::push_back(arguments, Strings{"--env", assignment});
  }
  boost::push_back(arguments, variant.arguments);
  std::ranges::transform(arguments, arguments.begin(), shell_quote);
  return join(arguments, " ");
}

// A nanosecond is finer than the resolution of either timer.
double round_to_ns(double time_us) { return std::round(time_us * 1e3) / 1e3; }

std::vector<double> get_rounded_times_us(const TimingSamples& timing, Timer timer) {
  std::vector<double> times_us = timing.get_times_us(timer);
  std::ranges::transform(times_us, times_us.begin(), round_to_ns);
  return times_us;
}

Timer select_case_timer(const CaseOutcome& outcome, const RunOptions& options) {
  std::vector<const TimingSamples*> timings;
  for (const auto variants :
       {std::span(outcome.variants),
        std::span(outcome.probes).first(outcome.pending->limit_probe_count)}) {
    for (const VariantOutcome& variant : variants) {
      if (variant.is_timed()) timings.push_back(&variant.timing);
    }
  }
  return select_timer(timings, options.timer == "events");
}

void add_device_time(Result& result, const VariantOutcome& variant, Timer timer) {
  const TimingSamples& timing = variant.timing;
  const Estimate time_us = timing.estimate_time(timer);
  result.time_us = round_to_ns(time_us.value);
  result.time_ci_us = {round_to_ns(std::max(0.0, time_us.value - time_us.compute_margin())),
                       round_to_ns(time_us.value + time_us.compute_margin())};
  if (!variant.pending->runs_on_gpu()) {
    result.timer = "host";
    result.samples_us["host"] = get_rounded_times_us(timing, timer);
    return;
  }
  result.timer = timer == &Measurement::events_us ? "events" : "cupti";
  result.samples_us["cupti"] = get_rounded_times_us(timing, &Measurement::span_us);
  if (are_events_valid(timing)) {
    result.samples_us["events"] = get_rounded_times_us(timing, &Measurement::events_us);
  }
}

void add_host_time(Result& result, const CaseOutcome& outcome, const VariantOutcome& variant) {
  // The first probe on a device is its memory probe, whose worker runs no user code.
  const auto probe = std::ranges::find(
      outcome.probes, variant.pending->runs_on_gpu(),
      [](const VariantOutcome& candidate) { return candidate.pending->runs_on_gpu(); });
  std::span<const Measurement> trusted_samples;
  if (probe != outcome.probes.end() && !variant.pending->variant.build_spec.is_built_in) {
    trusted_samples = probe->timing.get_host_samples();
  }
  result.wall_us = round_to_ns(estimate_wall_us(variant.timing.get_host_samples()));
  result.host_us =
      round_to_ns(estimate_host_us(variant.timing.get_host_samples(), trusted_samples));
  if (!result.has_long_host_time() || result.built_in) return;
  result.warnings.push_back(fmt::format(
      "one call takes {} on the host, but its rank counts only the {} that its timer reported",
      format_time(*result.host_us), format_time(*result.time_us)));
}

void add_speedups(Result& result, const CaseOutcome& outcome, const VariantOutcome& variant,
                  Timer timer) {
  for (const VariantOutcome& baseline : outcome.variants) {
    if (!baseline.pending->variant.is_baseline || !baseline.is_timed()) continue;
    const Estimate log_speedup = &baseline == &variant
                                     ? Estimate{}
                                     : estimate_log_ratio(baseline.timing.estimate_time(timer),
                                                          variant.timing.estimate_time(timer));
    const std::string& name = baseline.pending->variant.name;
    result.speedup[name] = std::exp(log_speedup.value);
    result.speedup_ci[name] = {std::exp(log_speedup.value - log_speedup.compute_margin()),
                               std::exp(log_speedup.value + log_speedup.compute_margin())};
  }
}

void add_limit(Result& result, const CaseOutcome& outcome, const VariantOutcome& variant,
               Timer timer) {
  const std::optional<double> limit_us = outcome.get_limit_us(variant, timer);
  if (!limit_us) return;
  const double time_us = variant.timing.estimate_time(timer).value;
  result.limit_us = round_to_ns(*limit_us);
  result.percent_of_limit = 100 * *limit_us / time_us;
  if (is_faster_than_limit(time_us, *limit_us)) {
    result.warnings.emplace_back("faster than the measured limit; it was timed and checked twice");
  }
}

void add_telemetry(Result& result, const DeviceTelemetry& telemetry) {
  if (telemetry.max_clock_mhz > 0) {
    result.clocks_mhz = {{"sm_lowest", telemetry.min_clock_mhz},
                         {"sm_highest", telemetry.max_clock_mhz},
                         {"memory", telemetry.memory_clock_mhz}};
  }
  if (!telemetry.throttle_reasons.empty()) {
    result.warnings.push_back("the GPU was throttled by " +
                              join(telemetry.throttle_reasons, " and "));
  }
  if (telemetry.min_clock_mhz < kMinSteadyClockRatio * telemetry.max_clock_mhz) {
    result.warnings.push_back(fmt::format("the GPU's clock moved between {} and {} MHz",
                                          telemetry.min_clock_mhz, telemetry.max_clock_mhz));
  }
  if (telemetry.other_process_count > 0) {
    result.warnings.emplace_back("another process is using the GPU, so times may be too long");
  }
}

void add_pass(Result& result, const CaseOutcome& outcome, const VariantOutcome& variant,
              Timer timer) {
  result.verdict = Verdict::pass;
  result.max_abs_diff = variant.timing.max_abs_diff;
  result.max_rel_diff = variant.timing.max_rel_diff;
  add_device_time(result, variant, timer);
  add_host_time(result, outcome, variant);
  const Worker& worker = *variant.pending->worker;
  result.launches_only_framework_kernels =
      worker.is_on_gpu() && worker.is_python_host() && !variant.timing.samples[0].has_custom_kernel;
  if (result.launches_only_framework_kernels && !result.baseline) {
    result.warnings.emplace_back(
        "it launched no kernel of its own: all of its kernels are PyTorch's");
  }
  add_speedups(result, outcome, variant, timer);
  add_limit(result, outcome, variant, timer);
  if (worker.is_on_gpu()) add_telemetry(result, outcome.telemetry);
}

}  // namespace

Report make_case_report(const CaseOutcome& outcome, const RunOptions& options) {
  const Timer timer = select_case_timer(outcome, options);
  Report report;
  for (const VariantOutcome& variant : outcome.variants) {
    if (!variant.failure && !variant.is_timed()) continue;
    Result& result =
        report.results.emplace_back(identify_variant(outcome, variant, options, report.sources));
    if (!variant.timing.samples.empty()) result.kernels = variant.timing.samples[0].kernels;
    if (variant.passes_suite_check)
      result.suite_verdict = *variant.passes_suite_check ? "pass" : "fail";
    result.libraries = variant.verification.libraries;
    result.profile = variant.profile_file;
    result.warnings = variant.warnings;
    if (const auto& failure = variant.failure) {
      result.verdict = failure->verdict;
      result.cause = failure->cause;
      result.reason = failure->reason;
      if (failure->trial) {
        result.reproduction_command = format_reproduction_command(
            variant.pending->variant, failure->trial->problem_case, result.seed, options);
      }
    } else {
      add_pass(result, outcome, variant, timer);
    }
  }
  assign_ranks(std::span(report.results));
  return report;
}

}  // namespace kbench
