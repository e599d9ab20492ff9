#include "result/report_files.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <set>

#include "result/ranking.hpp"
#include "result/record.hpp"
#include "result/report_json.hpp"
#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxReportBytes = std::size_t{1} << 30;

// Allows 64 KiB for each entry of a batch of one million entries.
constexpr std::size_t kMaxJournalBytes = std::size_t{64} << 30;

// The JSON of a comparison or a leaderboard starts with the key "kind".
bool is_derived_file(const fs::path& file) {
  constexpr std::string_view kKindPrefix = R"({"kind":)";
  std::ifstream stream(file);
  std::string prefix;
  for (char ch = 0; prefix.size() < kKindPrefix.size() && stream >> ch;) prefix += ch;
  return prefix == kKindPrefix || file.string().ends_with(kGbenchExtension);
}

// The listing omits other tools' hidden files, such as ._a.json and .ipynb_checkpoints/a.json.
Paths list_report_files(const fs::path& directory) {
  Paths files = list_files_recursively(directory, OnUnreadable::fail);
  std::erase_if(files, [](const fs::path& file) {
    return !std::ranges::contains(Strings{".json", ".jsonl"}, get_extension(file)) ||
           !fs::is_regular_file(file) || is_derived_file(file);
  });
  if (files.empty()) throw UsageError("{} contains no .json or .jsonl report", directory.string());
  return files;
}

struct ReportFileContents {
  std::vector<Report> reports;
  bool is_truncated = false;
};

// A record replaces an earlier record that has the same key.
std::string get_replacement_key(const Record& record) {
  return join({record.entry, record.environment.at("device"), describe_settings(record.result),
               join(record.result.flags)},
              "\n");
}

// Removes the skipped records of each entry that was evaluated on another device or with other
// settings, because they add no information.
void remove_superseded_skips(std::vector<Record>& records) {
  const auto is_skipped = [](const Record& record) {
    return record.result.verdict == Verdict::skipped;
  };
  std::set<std::string> evaluated_entries;
  for (const Record& record : records) {
    if (!is_skipped(record) && !record.entry.empty()) evaluated_entries.insert(record.entry);
  }
  std::erase_if(records, [&](const Record& record) {
    return is_skipped(record) && evaluated_entries.contains(record.entry);
  });
}

// Each group of a journal becomes a report, because its results were measured together.
ReportFileContents read_jsonl_file(const fs::path& file) {
  std::vector<Report> reports;
  const std::size_t size_bytes = check_file_size(file, kMaxJournalBytes);
  std::vector<Record> records;
  std::map<std::string, std::size_t> record_indices;
  const std::size_t read_bytes =
      for_each_line(file, [&](const std::string& line, std::size_t /*offset*/) {
        std::optional<Record> record = parse_record(line);
        if (!record) return reports.push_back(parse_report(line));
        const auto [it, is_new] =
            record_indices.try_emplace(get_replacement_key(*record), records.size());
        (is_new || record->entry.empty() ? records.emplace_back() : records[it->second]) =
            std::move(*record);
      });
  remove_superseded_skips(records);
  std::map<std::string, std::size_t> report_indices;
  for (Record& record : records) {
    const auto [it, is_new] = report_indices.try_emplace(record.group, reports.size());
    if (is_new) reports.push_back({record.result.seed, false, std::move(record.environment)});
    reports[it->second].results.push_back(std::move(record.result));
    reports[it->second].sources.merge(record.source_texts);
  }
  return {std::move(reports), read_bytes < size_bytes};
}

ReportFileContents read_report_file(const fs::path& file) {
  throw_if_interrupted();
  if (get_extension(file) == ".jsonl") return read_jsonl_file(file);
  const std::string text = read_file(file, kMaxReportBytes);
  ReportFileContents contents;
  contents.reports.push_back(with_error_context(file, [&] { return parse_report(text); }));
  return contents;
}

}  // namespace

Paths find_reports(const Strings& paths) {
  Paths files;
  std::set<fs::path> canonical_paths;
  std::error_code ignored_error;  // read_reports() reports an unreadable file.
  for (const std::string& path : paths) {
    const bool is_directory = fs::is_directory(path, ignored_error);
    for (const fs::path& file : is_directory ? list_report_files(path) : Paths{path}) {
      if (canonical_paths.insert(fs::weakly_canonical(file, ignored_error)).second)
        files.push_back(file);
    }
  }
  return files;
}

std::vector<Report> read_reports(const Paths& files) {
  // Parsing dominates the run time of `compare` and `leaderboard`, so files are parsed in parallel.
  std::vector<std::promise<ReportFileContents>> promises(files.size());
#pragma omp parallel for schedule(dynamic) if (files.size() > 1)
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      promises[i].set_value(read_report_file(files[i]));
    } catch (...) {
      promises[i].set_exception(std::current_exception());
    }
  }
  std::vector<Report> reports;
  for (std::size_t i = 0; i < files.size(); ++i) {
    ReportFileContents contents = promises[i].get_future().get();
    if (contents.is_truncated) {
      emit_message(
          "kbench: " + files[i].string() +
          ": last record is truncated and was ignored; the batch is running or was interrupted");
    }
    if (contents.reports.empty()) throw UsageError("{} is empty", files[i].string());
    for (Report& report : contents.reports) reports.emplace_back(std::move(report)).file = files[i];
  }
  return reports;
}

}  // namespace kbench
