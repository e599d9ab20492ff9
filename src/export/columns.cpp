#include "export/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace kbench {
namespace {

using OptionalNumber = std::optional<double>;
using Columns = std::vector<ResultColumn>;

// `get` is a member pointer or a function of a Result. The cell is empty if it yields nullopt.
template <class Get, class Format>
ResultColumn make_numeric_column(std::string name, const Get& get, Format format) {
  return {{std::move(name), true}, [=](const Result& result) -> std::string {
            const OptionalNumber value = std::invoke(get, result);
            return value ? format(*value) : "";
          }};
}

template <class Get>
ResultColumn make_unrounded_column(std::string name, const Get& get) {
  return make_numeric_column(std::move(name), get,
                             [](double value) { return fmt::format("{}", value); });
}

template <class Get>
ResultColumn make_text_column(std::string name, const Get& get) {
  return {{std::move(name)}, [=](const Result& result) {
            return std::optional<std::string>(std::invoke(get, result)).value_or("");
          }};
}

template <class Pairs>
auto find_value(const Pairs& pairs, const std::string& key) {
  std::optional<typename Pairs::value_type::second_type> match;
  for (const auto& [name, value] : pairs) match = name == key ? value : match;
  return match;
}

// Returns the distinct keys of the map `member` in `results`, in order of first appearance.
template <class Member>
Strings collect_keys(const ResultList& results, Member member) {
  Strings keys;
  std::set<std::string> unique_keys;
  for (const Result* result : results) {
    for (const auto& [name, value] : result->*member) {
      if (unique_keys.insert(name).second) keys.push_back(name);
    }
  }
  return keys;
}

// Sorts "torch-compile" after "torch-eager", and "cpu" last because it is the least relevant.
Strings list_baselines(const ResultList& results) {
  Strings names = collect_keys(results, &Result::speedup);
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return std::pair(name == "cpu", name == "torch-compile");
  });
  return names;
}

OptionalNumber get_long_host_us(const Result& result) {
  return result.has_long_host_time() ? result.host_us : OptionalNumber();
}

auto make_speedup_getter(const std::string& baseline) {
  return [baseline](const Result& result) { return find_value(result.speedup, baseline); };
}

auto make_time_bound_getter(std::size_t bound_index) {
  return [bound_index](const Result& result) {
    return result.time_ci_us ? result.time_ci_us->at(bound_index) : OptionalNumber();
  };
}

OptionalNumber compute_margin_percent(const Result& result) {
  if (!result.time_us || !result.time_ci_us) return {};
  return 100 * ((*result.time_ci_us)[1] / *result.time_us - 1);
}

OptionalNumber compute_gb_per_s(const Result& result) {
  return result.time_us && result.bytes > 0 ? result.bytes / *result.time_us / 1e3
                                            : OptionalNumber();
}

OptionalNumber compute_tflop_per_s(const Result& result) {
  return result.time_us && result.flops > 0 ? result.flops / *result.time_us / 1e6
                                            : OptionalNumber();
}

std::string get_verdict_name(const Result& result) { return to_string(result.verdict); }

std::string format_speedup_heading(const std::string& baseline) {
  if (baseline == "torch-eager") return "Speedup Native";
  return baseline == "torch-compile" ? "Speedup Compile" : "vs " + baseline;
}

}  // namespace

Strings select_shown_baselines(const ResultList& results) {
  const Strings libraries = list_library_baselines(results);
  Strings names = list_baselines(results);
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::contains(libraries, name) && name != libraries.front();
  });
  return names;
}

std::string format_ratio(double ratio) {
  return (ratio < 0.1 ? fmt::format("{:.2g}", ratio) : format_significant(ratio)) + "x";
}

Columns make_meta_columns(const ResultList& results, const std::string& prefix) {
  Columns columns;
  for (const std::string& key : collect_keys(results, &Result::meta)) {
    columns.push_back(make_text_column(
        prefix + key, [key](const Result& result) { return find_value(result.meta, key); }));
  }
  return columns;
}

Columns make_display_columns(const ResultList& results) {
  Columns columns{
      make_unrounded_column("#", &Result::rank),
      make_text_column("variant", &Result::variant),
      make_numeric_column("time", &Result::time_us, format_time),
      make_numeric_column("±", compute_margin_percent,
                          [](double value) { return fmt::format("{:.1f}%", value); }),
  };
  columns.back().column.optional = true;
  if (std::ranges::any_of(results, &Result::has_long_host_time)) {
    columns.push_back(make_numeric_column("host", get_long_host_us, format_time));
  }
  const Strings names = select_shown_baselines(results);
  for (const std::string& name : names) {
    columns.push_back(
        make_numeric_column(format_speedup_heading(name), make_speedup_getter(name), format_ratio));
    columns.back().column.optional = name == "cpu" && names.size() > 2;
  }
  columns.push_back(results.front()->flops > 0
                        ? make_numeric_column("TFLOP/s", compute_tflop_per_s, format_significant)
                        : make_numeric_column("GB/s", compute_gb_per_s, format_significant));
  columns.back().column.optional = true;
  columns.push_back(make_numeric_column("% limit", &Result::percent_of_limit,
                                        [](double value) { return fmt::format("{:.1f}", value); }));
  columns.push_back(make_numeric_column("max diff", &Result::max_abs_diff,
                                        [](double value) { return fmt::format("{:.1e}", value); }));
  columns.push_back(make_text_column("verdict", get_verdict_name));
  return columns;
}

Columns make_csv_columns(const ResultList& results) {
  Columns columns{make_text_column("problem", &Result::problem)};
  for (const std::string& name : collect_keys(results, &Result::params)) {
    const auto format_cell = [name](const Result& result) {
      const auto value = find_value(result.params, name);
      return value ? to_string(*value) : "";
    };
    const auto is_string = [&](const Result* result) {
      return std::holds_alternative<std::string>(find_value(result->params, name).value_or(0.0));
    };
    columns.push_back({{name, std::ranges::none_of(results, is_string)}, format_cell});
  }
  columns.insert(columns.end(), {make_text_column("variant", &Result::variant),
                                 make_text_column("verdict", get_verdict_name),
                                 make_unrounded_column("rank", &Result::rank),
                                 make_unrounded_column("time_us", &Result::time_us),
                                 make_unrounded_column("time_low_us", make_time_bound_getter(0)),
                                 make_unrounded_column("time_high_us", make_time_bound_getter(1)),
                                 make_text_column("timer", &Result::timer),
                                 make_unrounded_column("wall_us", &Result::wall_us)});
  for (const std::string& name : list_baselines(results)) {
    columns.push_back(make_unrounded_column("speedup_" + name, make_speedup_getter(name)));
  }
  columns.insert(
      columns.end(),
      {make_unrounded_column("gb_per_s", compute_gb_per_s),
       make_unrounded_column("tflop_per_s", compute_tflop_per_s),
       make_unrounded_column("percent_of_limit", &Result::percent_of_limit),
       make_unrounded_column("max_abs_diff", &Result::max_abs_diff),
       make_unrounded_column("max_rel_diff", &Result::max_rel_diff),
       make_text_column("cause", &Result::cause), make_text_column("reason", &Result::reason),
       make_text_column("settings", describe_settings),
       make_unrounded_column("host_us", &Result::host_us),
       make_text_column("suite_verdict", &Result::suite_verdict)});
  std::ranges::copy(make_meta_columns(results, "meta_"), std::back_inserter(columns));
  return columns;
}

Table make_result_table(const ResultList& results, const Columns& columns) {
  Table table;
  for (const ResultColumn& column : columns) table.columns.push_back(column.column);
  for (const Result* result : results) {
    Table::Row& row = table.rows.emplace_back();
    for (const ResultColumn& column : columns) row.cells.push_back(column.format_cell(*result));
    if (result->rank == 1) row.style = RowStyle::success;
    if (result->verdict != Verdict::pass)
      row.style = result->is_failure() ? RowStyle::failure : RowStyle::dimmed;
  }
  return table;
}

}  // namespace kbench
