// Renders a table of strings for a terminal, as Markdown or as CSV. Each renderer escapes the
// cells, so that their text is never interpreted as markup.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace kbench {

enum class RowStyle { plain, success, failure, dimmed };

struct Table {
  struct Column {
    std::string name;
    bool numeric = false;
    bool optional = false;
  };
  struct Row {
    Strings cells;
    RowStyle style = RowStyle::plain;
  };
  std::vector<Column> columns;
  std::vector<Row> rows;
};

// To fit in 100 characters, elides the middle of long text cells, and then drops optional columns
// from right to left.
std::string render_terminal(const Table& table, bool use_color);
std::string render_markdown(const Table& table);
std::string render_csv(const Table& table);

struct Section {
  std::string title;
  Table table;        // Omitted if it has no rows.
  std::string notes;  // Complete lines, already wrapped and free of control characters.
};

// Renders Markdown if `markdown` is true, and terminal text otherwise.
std::string render_sections(const std::vector<Section>& sections, bool markdown, bool use_color);

std::string escape_markdown(std::string_view text);
// Returns a fenced code block whose fence is longer than any run of backticks in `text`.
std::string render_code_block(std::string_view text);
// Wraps `text` at spaces to 100 characters, and indents all lines but the first by `indent`.
std::string wrap_text(std::string_view text, std::size_t indent);

}  // namespace kbench
