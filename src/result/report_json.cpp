#include "result/report_json.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "result/json_reader.hpp"
#include "result/json_writer.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// This range contains every real time, and no ratio or square of times within it overflows.
constexpr double kMinTimeUs = 1e-6;
constexpr double kMaxTimeUs = 1e15;

// The view of a report that is written.
struct ReportDocument {
  const Report& report;
  std::string_view comparison;
};

void for_each_field(const ReportDocument& document, auto visit) {
  visit("schema", kReportSchema);
  visit("seed", document.report.seed);
  visit("interrupted", document.report.interrupted);
  visit("environment", document.report.environment);
  visit("results", document.report.results);
  if (!document.comparison.empty()) visit("comparison", parse_json(document.comparison));
  visit("sources", document.report.sources);
}

// The destination of the parser. The optional members detect JSON that is not a report.
struct ParsedReport {
  std::optional<Index> schema;
  std::uint64_t seed = 0;
  bool interrupted = false;
  Labels environment;
  std::optional<std::vector<Result>> results;
  Labels sources;
};

void for_each_field(const ParsedReport& parsed, auto visit) {
  visit("schema", parsed.schema);
  visit("seed", parsed.seed);
  visit("interrupted", parsed.interrupted);
  visit("environment", parsed.environment);
  visit("results", parsed.results);
  visit("sources", parsed.sources);
}

bool is_valid_time(double time_us) { return time_us >= kMinTimeUs && time_us <= kMaxTimeUs; }

// A CUDA event sample can be zero or negative after its overhead is subtracted.
bool are_valid_samples(const SamplesByTimer& samples_by_timer) {
  const auto is_in_range = [](double sample_us) { return std::fabs(sample_us) <= kMaxTimeUs; };
  return std::ranges::all_of(samples_by_timer, [&](const auto& timer_samples) {
    return std::ranges::all_of(timer_samples.second, is_in_range);
  });
}

}  // namespace

void validate_result(Result& result) {
  if (result.problem.empty()) throw UsageError("problem is missing");
  if (result.variant.empty()) throw UsageError("variant is missing");
  if (result.verdict == Verdict::skipped && result.time_us) {
    throw UsageError(R"(verdict: it is missing or "skipped", but the result has a time)");
  }
  if (result.verdict != Verdict::pass) {
    result.rank.reset();
    result.time_ci_us.reset();
    result.time_us = result.percent_of_limit = std::nullopt;
    result.speedup.clear();
    return;
  }
  const double time_us = result.time_us.value_or(0);
  if (!is_valid_time(time_us)) throw UsageError("time_us: a pass must have a positive time");
  const auto [low_us, high_us] = result.time_ci_us.value_or(Interval{time_us, time_us});
  if (low_us > time_us || high_us < time_us || !is_valid_time(high_us)) {
    throw UsageError("time_ci_us: it must be [low, high], around time_us");
  }
  result.time_ci_us = {low_us, high_us};
  if (!are_valid_samples(result.samples_us) ||
      !std::ranges::all_of(result.rerun_samples_us, are_valid_samples)) {
    throw UsageError("rounds_us: a sample exceeds the limit of {} µs", kMaxTimeUs);
  }
  for (const auto& [baseline, ratio] : result.speedup) {
    if (ratio <= 0) throw UsageError("speedup.{}: it must be positive", baseline);
  }
}

void check_schema_version(Index schema) {
  if (schema <= kReportSchema) return;
  throw UsageError("schema: it is {}, and this kbench reads up to {}; use a newer kbench", schema,
                   kReportSchema);
}

std::string render_json(const Report& report, const std::string& comparison) {
  return format_json_document(ReportDocument{report, comparison});
}

Report parse_report(std::string_view text) {
  ParsedReport parsed;
  const std::optional<std::string> type_mismatch = read_json(text, bind_field(parsed));
  check_schema_version(parsed.schema.value_or(0));
  if (parsed.schema < 1 || !parsed.results) {
    throw UsageError(
        "it is not a kbench report, which has \"schema\": 1 and \"results\"; "
        "`kbench run --out FILE.json` writes one");
  }
  if (type_mismatch) throw UsageError("{}", *type_mismatch);
  Report report{parsed.seed, parsed.interrupted, std::move(parsed.environment),
                std::move(*parsed.results), std::move(parsed.sources)};
  if (report.get_environment_value("device").empty())
    throw UsageError("environment.device is missing");
  for (std::size_t i = 0; i < report.results.size(); ++i) {
    with_error_context(fmt::format("results[{}]", i), [&] { validate_result(report.results[i]); });
  }
  return report;
}

}  // namespace kbench
