#include "result/record.hpp"

#include <cstring>
#include <fstream>

#include "result/json_reader.hpp"
#include "result/json_writer.hpp"
#include "result/report_json.hpp"
#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr std::string_view kRecordPrefix = R"({"entry":")";

struct JournalLine {
  std::optional<std::string> entry;
  Index schema = kReportSchema;
  Record record;
};

void for_each_field(const JournalLine& line, auto visit) {
  visit("entry", line.entry);
  visit("key", line.record.key);
  visit("group", line.record.group);
  visit("schema", line.schema);
  for_each_field(line.record.result, visit);
  visit("environment", line.record.environment);
  visit("texts", line.record.source_texts);
  visit("dependencies", line.record.dependencies);
}

bool is_truncated_record(std::string_view line, bool has_newline) {
  // After a power failure, blocks that were never written to disk read as zeros.
  const std::string_view written = line.substr(0, line.find('\0'));
  // kbench never writes a carriage return, so an editor converted the line endings, and `line` may
  // contain many complete records.
  if (written.contains('\r')) return false;
  if (written.size() == line.size() && (has_newline || is_json(line))) return false;
  return written.starts_with(kRecordPrefix) || kRecordPrefix.starts_with(written);
}

}  // namespace

std::string render_record(const Record& record) {
  return dump_json(make_json(JournalLine{record.entry, kReportSchema, record})) + "\n";
}

std::optional<Record> parse_record(std::string_view line) {
  JournalLine parsed;
  const std::optional<std::string> type_mismatch = read_json(line, bind_field(parsed));
  if (!parsed.entry) return {};
  check_schema_version(parsed.schema);
  if (type_mismatch) throw UsageError("{}", *type_mismatch);
  if (!parsed.record.environment.contains("device")) {
    throw UsageError("environment.device is missing");
  }
  validate_result(parsed.record.result);
  parsed.record.entry = parsed.record.result.entry = *parsed.entry;
  return std::move(parsed.record);
}

std::size_t for_each_line(const fs::path& file,
                          const std::function<void(const std::string&, std::size_t)>& visit) {
  std::ifstream stream(file, std::ios::binary);
  std::size_t offset = 0, line_number = 0;
  for (std::string line; std::getline(stream, line);
       offset += line.size() + (stream.eof() ? 0 : 1)) {
    throw_if_interrupted();
    ++line_number;
    if (is_truncated_record(line, !stream.eof())) return offset;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    with_error_context(fmt::format("{}:{}", file.string(), line_number),
                       [&] { visit(line, offset); });
  }
  if (!stream.eof()) throw UsageError("cannot read {}: {}", file.string(), strerror(errno));
  return offset;
}

}  // namespace kbench
