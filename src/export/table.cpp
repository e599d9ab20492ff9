#include "export/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <numeric>

namespace kbench {
namespace {

constexpr std::size_t kTerminalWidth = 100;
constexpr std::size_t kMinElidedWidth = 12;
constexpr std::string_view kColumnSeparator = "  ";

std::string to_single_line(std::string_view text) {
  std::string line = replace_control_characters(text);
  std::ranges::replace_if(line, [](char ch) { return ch == '\n' || ch == '\t'; }, ' ');
  return line;
}

bool is_utf8_lead_byte(char byte) { return (byte & 0xc0) != 0x80; }

// Returns the width in terminal columns, derived from the amount of padding that fmt adds.
std::size_t get_display_width(const std::string& text) {
  if (std::ranges::all_of(text, isascii)) return text.size();
  return text.size() * 3 - fmt::formatted_size("{:<{}}", text, text.size() * 2);
}

// Keeps both ends of `text`, because they distinguish names such as mine[BLOCK=128].
std::string elide_middle(const std::string& text, std::size_t width) {
  if (get_display_width(text) <= width) return text;
  std::size_t prefix_end = width / 2;
  std::size_t suffix_begin = text.size() - (width - prefix_end - 1);
  while (prefix_end > 0 && !is_utf8_lead_byte(text[prefix_end])) --prefix_end;
  while (suffix_begin < text.size() && !is_utf8_lead_byte(text[suffix_begin])) ++suffix_begin;
  return text.substr(0, prefix_end) + "…" + text.substr(suffix_begin);
}

bool is_too_wide(const std::vector<std::size_t>& widths) {
  return std::reduce(widths.begin(), widths.end(), kColumnSeparator.size() * (widths.size() - 1)) >
         kTerminalWidth;
}

Table remove_column(Table table, std::size_t index) {
  table.columns.erase(table.columns.begin() + index);
  for (Table::Row& row : table.rows) row.cells.erase(row.cells.begin() + index);
  return table;
}

std::vector<std::size_t> compute_column_widths(const Table& table,
                                               const std::vector<Table::Row>& rows) {
  std::vector<std::size_t> widths(table.columns.size());
  for (const Table::Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(get_display_width(row.cells[i]), kTerminalWidth));
    }
  }
  const auto get_reducible_width = [&](std::size_t i) {
    return table.columns[i].numeric ? 0 : std::max(widths[i], kMinElidedWidth) - kMinElidedWidth;
  };
  while (is_too_wide(widths)) {
    std::size_t widest = 0;
    for (std::size_t i = 0; i < widths.size(); ++i)
      widest = get_reducible_width(i) > get_reducible_width(widest) ? i : widest;
    if (get_reducible_width(widest) == 0) break;
    --widths[widest];
  }
  return widths;
}

std::string apply_ansi_style(const std::string& text, RowStyle style) {
  constexpr std::array<const char*, 4> kSgrCodesByStyle{"0", "32", "31", "2"};
  return fmt::format("\033[{}m{}\033[0m", kSgrCodesByStyle.at(static_cast<std::size_t>(style)),
                     text);
}

std::string escape_csv_cell(std::string_view cell, bool numeric) {
  std::string text = replace_control_characters(cell);
  // A spreadsheet evaluates a cell that starts with =, +, - or @ as a formula.
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (!numeric && first != std::string::npos && text.find_first_of("=+-@", first) == first) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"\n\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char ch : text) quoted.append(ch == '"' ? 2 : 1, ch);
  return quoted + "\"";
}

}  // namespace

std::string render_terminal(const Table& table, bool use_color) {
  std::vector<Table::Row> rows{{get_names(table.columns), RowStyle::dimmed}};
  boost::push_back(rows, table.rows);
  for (Table::Row& row : rows) std::ranges::transform(row.cells, row.cells.begin(), to_single_line);
  const std::vector<std::size_t> widths = compute_column_widths(table, rows);
  for (std::size_t i = widths.size(); is_too_wide(widths) && i-- > 0;) {
    if (table.columns[i].optional) return render_terminal(remove_column(table, i), use_color);
  }
  std::string text;
  for (const Table::Row& row : rows) {
    Strings cells;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string cell = elide_middle(row.cells[i], widths[i]);
      const std::string padding(widths[i] - get_display_width(cell), ' ');
      cells.push_back(table.columns[i].numeric ? padding + cell : cell + padding);
    }
    std::string line = join(cells, kColumnSeparator);
    line.erase(line.find_last_not_of(' ') + 1);
    text += (use_color && row.style != RowStyle::plain ? apply_ansi_style(line, row.style) : line) +
            "\n";
  }
  return text;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char ch : to_single_line(text)) {
    if (std::string_view("\\`*_[]<>|~&!$@:").contains(ch)) escaped += '\\';
    escaped += ch;
  }
  return escaped;
}

std::string render_code_block(std::string_view text) {
  const std::string body = replace_control_characters(text);
  std::string fence = "```";
  while (body.contains(fence)) fence += fence;
  return fmt::format("{0}text\n{1}\n{0}\n", fence, body);
}

std::string render_markdown(const Table& table) {
  const auto render_row = [](Strings cells) {
    std::ranges::transform(cells, cells.begin(), escape_markdown);
    return "| " + join(cells, " | ") + " |\n";
  };
  std::string text = render_row(get_names(table.columns));
  for (const Table::Column& column : table.columns) text += column.numeric ? "|--:" : "|:--";
  text += "|\n";
  for (const Table::Row& row : table.rows) text += render_row(row.cells);
  return text;
}

std::string render_csv(const Table& table) {
  Strings header;
  for (const Table::Column& column : table.columns)
    header.push_back(escape_csv_cell(column.name, false));
  std::string text = join(header, ",") + "\n";
  for (const Table::Row& row : table.rows) {
    Strings cells;
    for (const std::string& cell : row.cells) {
      cells.push_back(escape_csv_cell(cell, table.columns[cells.size()].numeric));
    }
    text += join(cells, ",") + "\n";
  }
  return text;
}

std::string render_sections(const std::vector<Section>& sections, bool markdown, bool use_color) {
  std::string text;
  for (const auto& [title, table, notes] : sections) {
    if (!text.empty()) text += "\n";
    text +=
        markdown ? "### " + escape_markdown(title) + "\n\n" : wrap_text(to_single_line(title), 2);
    if (!table.rows.empty()) {
      text += markdown ? render_markdown(table) : render_terminal(table, use_color);
      if (!notes.empty()) text += "\n";
    }
    if (!notes.empty())
      text += markdown ? render_code_block(notes.substr(0, notes.size() - 1)) : notes;
  }
  return text;
}

std::string wrap_text(std::string_view text, std::size_t indent) {
  const std::string sanitized = replace_control_characters(text);
  std::string wrapped;
  std::size_t line_width = kTerminalWidth;
  for (std::string_view remaining = sanitized; !remaining.empty();
       line_width = kTerminalWidth - indent) {
    std::size_t end = std::min(remaining.find('\n'), remaining.size());
    if (end > line_width) {
      const std::size_t space = remaining.rfind(' ', line_width);
      end = std::min(end,
                     space != std::string_view::npos && space > 0 ? space : remaining.find(' ', 1));
    }
    wrapped +=
        std::string(wrapped.empty() ? 0 : indent, ' ').append(remaining.substr(0, end)) + "\n";
    remaining.remove_prefix(std::min(end + 1, remaining.size()));
  }
  return wrapped;
}

}  // namespace kbench
