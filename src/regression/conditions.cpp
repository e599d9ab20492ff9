#include "regression/conditions.hpp"

#include <set>

#include "result/ranking.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

// Maps the name of each condition to the values that it has in a set of reports.
using ConditionValues = std::map<std::string, std::set<std::string>>;

std::string format_values(const std::set<std::string>& values) {
  return join({values.begin(), values.end()}, " and ");
}

std::string describe_reports(ReportSpan reports) {
  if (reports[0].file.empty()) return "this run";
  return reports[0].file.string() + (reports.back().file != reports[0].file ? " and others" : "");
}

ConditionValues get_required_conditions(ReportSpan reports) {
  ConditionValues conditions;
  for (const Report& report : reports) {
    conditions["the device"].insert(report.get_environment_value("device"));
    for (const Result& result : report.results) {
      conditions["the cache mode"].insert(result.settings.cache);
      conditions["the definition of " + result.problem + " (problem_hash)"].insert(
          result.problem_hash);
    }
  }
  return conditions;
}

ConditionValues get_informational_conditions(ReportSpan reports) {
  ConditionValues conditions;
  for (const Report& report : reports) {
    for (const auto& [name, value] : report.environment) {
      if (name != "git_commit") conditions[name].insert(value);
    }
    for (const Result& result : report.results) {
      const Strings flags = format_settings_flags(result.settings);
      conditions["the set of verification flags"].insert(flags.empty() ? "the defaults"
                                                                       : join(flags, " "));
      conditions["the set of environment variables"].insert(
          result.variables.empty() ? "none" : join(format_assignments(result.variables), " "));
      if (result.libraries.empty()) continue;
      conditions["the libraries of " + result.variant].insert(join(result.libraries));
    }
  }
  return conditions;
}

}  // namespace

void require_comparable(ReportSpan old_reports, ReportSpan new_reports) {
  const ConditionValues new_conditions = get_required_conditions(new_reports);
  for (const auto& [name, values] : get_required_conditions(old_reports)) {
    if (!new_conditions.contains(name)) continue;
    // A suite may contain two problems with the same name, which their hashes distinguish.
    const bool may_be_mixed = name.ends_with("(problem_hash)");
    if (values == new_conditions.at(name) && (values.size() == 1 || may_be_mixed)) continue;
    throw UsageError(
        "cannot compare: {} is {} in {}, and {} in {}. Measure both with the same value.", name,
        format_values(values), describe_reports(old_reports),
        format_values(new_conditions.at(name)), describe_reports(new_reports));
  }
}

Strings list_changed_conditions(ReportSpan old_reports, ReportSpan new_reports) {
  Strings notes;
  const ConditionValues new_conditions = get_informational_conditions(new_reports);
  for (const auto& [name, values] : get_informational_conditions(old_reports)) {
    if (!new_conditions.contains(name) || values == new_conditions.at(name)) continue;
    notes.push_back(fmt::format("{} changed from {} to {}", name, format_values(values),
                                format_values(new_conditions.at(name))));
  }
  for (const ReportSpan reports : {old_reports, new_reports}) {
    for (const Report& report : reports) {
      if (report.interrupted)
        notes.push_back(describe_reports({&report, 1}) + " is incomplete: the run ended early");
    }
  }
  return notes;
}

}  // namespace kbench
