#include "regression/render.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "export/junit.hpp"
#include "export/table.hpp"
#include "result/ranking.hpp"
#include "util/json.hpp"

namespace kbench {
namespace {

// GitHub rejects a comment that is longer than 65,536 characters.
constexpr std::size_t kMaxMarkdownRowCount = 100;
constexpr std::size_t kMaxMarkdownNoteBytes = 20'000;

// Returns the change in percent. A `margin_sign` of -1 or 1 selects the lower or upper bound of its
// confidence interval.
std::optional<double> get_change_percent(const Change& change, int margin_sign = 0) {
  if (!change.log_ratio) return {};
  return 100 *
         std::expm1(change.log_ratio->value + margin_sign * change.log_ratio->compute_margin());
}

std::string format_change(const Change& change) {
  return change.log_ratio ? fmt::format("{:+.1f}%", *get_change_percent(change)) : "";
}

std::string format_change_interval(const Change& change) {
  if (!change.log_ratio) return "";
  return fmt::format("{:+.1f} to {:+.1f}", *get_change_percent(change, -1),
                     *get_change_percent(change, 1));
}

std::string format_headline(const Comparison& comparison) {
  std::map<ChangeStatus, int> counts;
  for (const Change& change : comparison.changes) ++counts[change.status];
  Strings parts;
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, get_status_name(status)));
  return fmt::format("Gate {}: {}", comparison.has_failure() ? "failed" : "passed", join(parts));
}

std::string format_conditions(const Comparison& comparison) {
  Strings timers;
  for (const Change& change : comparison.changes) {
    if (change.log_ratio && !std::ranges::contains(timers, change.timer))
      timers.push_back(change.timer);
  }
  return fmt::format("{}, threshold {:g}%{}", comparison.device, 100 * comparison.threshold,
                     timers.empty() ? "" : ", timed by " + join(timers, " and "));
}

Table make_change_table(std::span<const Change> changes) {
  Table table{{{"case"},
               {"variant"},
               {"old", true},
               {"new", true},
               {"change", true},
               {"95% interval", true},
               {"status"}}};
  const auto format_cell = [](std::optional<double> time_us) {
    return time_us ? format_time(*time_us) : "";
  };
  for (const Change& change : changes) {
    const RowStyle passing_style =
        change.status == ChangeStatus::faster ? RowStyle::success : RowStyle::plain;
    table.rows.push_back(
        {{format_case_label(change.get_latest_result()), change.get_latest_result().variant,
          format_cell(change.old_us), format_cell(change.new_us), format_change(change),
          format_change_interval(change), get_status_name(change.status)},
         change.is_failure ? RowStyle::failure : passing_style});
  }
  return table;
}

// To fit a terminal, keeps in each case label only the parameters that vary within its problem.
void shorten_case_labels(Table& table, const std::vector<Change>& changes) {
  std::map<std::string, std::map<std::string, std::set<Value>>> values;
  for (const Change& change : changes) {
    const Result& result = change.get_latest_result();
    for (const auto& [name, value] : result.params) values[result.problem][name].insert(value);
  }
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Result shortened{changes[i].get_latest_result().problem, changes[i].get_latest_result().params};
    std::erase_if(shortened.params, [&](const auto& param) {
      return values[shortened.problem][param.first].size() == 1;
    });
    if (!shortened.params.empty()) table.rows[i].cells[0] = format_case_label(shortened);
  }
}

std::string describe_change(const Change& change) {
  Strings parts{get_status_name(change.status)};
  if (change.log_ratio) {
    parts[0] +=
        fmt::format(", {} ({}%) over {} old and {} new runs", format_change(change),
                    format_change_interval(change), change.old_run_count, change.new_run_count);
  }
  if (!change.note.empty()) parts.push_back(change.note);
  return join(parts, "; ");
}

std::string format_notes(const Comparison& comparison) {
  std::string text;
  for (const Change& change : comparison.changes) {
    if (!change.is_failure && !change.is_warning() && change.status != ChangeStatus::fixed)
      continue;
    const char* label = change.is_failure ? "FAILED" : change.is_warning() ? "warning" : "note";
    text += wrap_text(
        fmt::format("{}: {}, {}: {}", label, format_case_label(change.get_latest_result()),
                    change.get_latest_result().variant, describe_change(change)),
        4);
    if (change.new_result != nullptr && change.new_result->reproduction_command) {
      text += replace_control_characters(
          "    repeat with: " + *change.new_result->reproduction_command + "\n");
    }
  }
  for (const std::string& note : comparison.notes) text += wrap_text("note: " + note, 4);
  return text;
}

std::string render_as_text(const Comparison& comparison, bool use_color) {
  Table table = make_change_table(comparison.changes);
  shorten_case_labels(table, comparison.changes);
  return wrap_text("Old against new (" + format_conditions(comparison) + ")", 2) +
         render_terminal(table, use_color) + "\n" + format_notes(comparison) +
         wrap_text(format_headline(comparison), 2);
}

// Sorts failures and warnings first, and collapses the unchanged rows in a <details> element.
std::string render_as_markdown(Comparison comparison) {
  constexpr int kUnchangedRank = 3;
  const auto get_sort_rank = [](const Change& change) {
    if (change.is_failure) return 0;
    if (change.is_warning()) return 1;
    return change.status != ChangeStatus::same ? 2 : kUnchangedRank;
  };
  std::ranges::stable_sort(comparison.changes, {}, get_sort_rank);
  const std::span<const Change> all_changes = comparison.changes;
  const auto shown_changes = all_changes.first(std::min(all_changes.size(), kMaxMarkdownRowCount));
  const auto first_unchanged = std::ranges::find(shown_changes, kUnchangedRank, get_sort_rank);

  std::string text =
      fmt::format("### {} {}\n\n{}\n", comparison.has_failure() ? "❌" : "✅",
                  format_headline(comparison), escape_markdown(format_conditions(comparison)));
  if (first_unchanged != shown_changes.begin())
    text += "\n" + render_markdown(make_change_table({shown_changes.begin(), first_unchanged}));
  if (std::string notes = format_notes(comparison); !notes.empty()) {
    const std::size_t end = notes.rfind('\n', kMaxMarkdownNoteBytes);
    const bool is_truncated = end + 1 != notes.size();
    notes.resize(end == std::string::npos ? 0 : end);
    text += "\n" + render_code_block(is_truncated ? notes + "\n..." : notes);
  }
  if (first_unchanged != shown_changes.end()) {
    text += fmt::format("\n<details><summary>{} unchanged</summary>\n\n{}\n</details>\n",
                        shown_changes.end() - first_unchanged,
                        render_markdown(make_change_table({first_unchanged, shown_changes.end()})));
  }
  if (shown_changes.size() < all_changes.size()) {
    text += fmt::format("\n{} more rows are in the other formats.\n",
                        all_changes.size() - shown_changes.size());
  }
  return text;
}

Json make_change_record(const Change& change) {
  const auto format_verdict = [](const Result* result) {
    return result == nullptr ? Json() : Json(to_string(result->verdict));
  };
  return {{"problem", change.get_latest_result().problem},
          {"case", format_case_label(change.get_latest_result())},
          {"variant", change.get_latest_result().variant},
          {"status", get_status_name(change.status)},
          {"fails", change.is_failure},
          {"old_verdict", format_verdict(change.old_result)},
          {"new_verdict", format_verdict(change.new_result)},
          {"old_us", change.old_us},
          {"new_us", change.new_us},
          {"change_percent", get_change_percent(change)},
          {"change_low_percent", get_change_percent(change, -1)},
          {"change_high_percent", get_change_percent(change, 1)},
          {"timer", change.timer},
          {"old_runs", change.old_run_count},
          {"new_runs", change.new_run_count},
          {"note", change.note}};
}

std::string render_as_json(const Comparison& comparison) {
  Strings records;
  for (const Change& change : comparison.changes)
    records.push_back("\n  " + dump_json(make_change_record(change)));
  return fmt::format(
      "{{\"kind\": \"comparison\", \"passed\": {}, \"device\": {}, \"threshold_percent\": {:g},\n"
      " \"notes\": {},\n \"changes\": [{}]}}\n",
      !comparison.has_failure(), dump_json(comparison.device), 100 * comparison.threshold,
      dump_json(comparison.notes), join(records, ","));
}

std::string render_as_csv(const Comparison& comparison) {
  Table table;
  for (const Change& change : comparison.changes) {
    const Json record = make_change_record(change);
    Strings& cells = table.rows.emplace_back().cells;
    for (const auto& [name, value] : record.items()) {
      if (table.rows.size() == 1) table.columns.push_back({name, !value.is_string()});
      cells.push_back(value.is_string() ? value.get<std::string>()
                      : value.is_null() ? ""
                                        : dump_json(value));
    }
  }
  return render_csv(table);
}

std::string render_as_junit(const Comparison& comparison) {
  std::vector<JunitTest> tests;
  for (const Change& change : comparison.changes) {
    const bool has_time = change.new_us.has_value();
    JunitTest& test = tests.emplace_back(make_junit_test(change.get_latest_result()));
    test.time_us = change.new_us.value_or(0);
    test.message = describe_change(change);
    test.state = change.is_failure ? JunitTest::State::failure
                 : has_time        ? JunitTest::State::passed
                                   : JunitTest::State::skipped;
  }
  return render_junit(tests);
}

}  // namespace

std::string render_comparison(const Comparison& comparison, const std::string& format,
                              bool use_color) {
  if (format == "json") return render_as_json(comparison);
  if (format == "csv") return render_as_csv(comparison);
  if (format == "junit") return render_as_junit(comparison);
  return format == "md" ? render_as_markdown(comparison) : render_as_text(comparison, use_color);
}

}  // namespace kbench
