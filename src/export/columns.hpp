// Defines the columns of result tables, for all table formats.
#pragma once

#include <functional>

#include "export/table.hpp"
#include "result/ranking.hpp"

namespace kbench {

struct ResultColumn {
  Table::Column column;
  std::function<std::string(const Result&)> format_cell;
};

// Returns the baselines that get a speedup column, in column order. It includes only the fastest
// library baseline, because a speedup over a slower library would be misleading.
Strings select_shown_baselines(const ResultList& results);

// Returns columns with rounded values and units, for the `results` of one case.
std::vector<ResultColumn> make_display_columns(const ResultList& results);
// Returns columns with unrounded values, including one for each parameter, baseline and meta key.
std::vector<ResultColumn> make_csv_columns(const ResultList& results);

// Returns one column for each meta key, named `prefix` + key.
std::vector<ResultColumn> make_meta_columns(const ResultList& results, const std::string& prefix);

// Formats 1.7 as "1.70x".
std::string format_ratio(double ratio);

Table make_result_table(const ResultList& results, const std::vector<ResultColumn>& columns);

}  // namespace kbench
