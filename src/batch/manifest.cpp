#include "batch/manifest.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <fstream>
#include <set>

#include "importers/catalog.hpp"
#include "problem/build_spec.hpp"
#include "problem/document.hpp"
#include "result/record.hpp"
#include "util/strict_json.hpp"

namespace kbench {
namespace {

using EntryVisitor = std::function<void(const ManifestEntry&)>;

constexpr std::size_t kMaxEntries = 1'000'000;
constexpr std::size_t kMaxLineBytes = 1 << 20;
constexpr std::size_t kMaxManifestBytes = 1 << 30;
constexpr const char* kExampleLine = R"({"problem": "NAME", "file": "a.cu"})";

void check_entry_count(std::size_t count, const fs::path& input) {
  if (count <= kMaxEntries) return;
  throw UsageError("{} has more than the limit of {} entries", input.string(), kMaxEntries);
}

Paths list_config_sources(const std::string& config) {
  const std::shared_ptr<const Problem> problem = load_jobs(config).at(0).problem;
  Paths files = problem->reference.sources;
  files.push_back(problem->torch.source);
  for (const Variant& variant : problem->variants) {
    boost::push_back(files, variant.build_spec.sources);
  }
  return files;
}

// `files` are relative to `directory`.
void visit_problem_directory(const fs::path& directory, const std::set<std::string>& files,
                             const EntryVisitor& visit) {
  const fs::path name = directory.filename();
  const std::optional<fs::path> config = find_config(directory);
  const Paths config_sources = config ? list_config_sources(*config) : Paths{};
  if (!config && !std::ranges::contains(list_built_in_names(), name.string())) {
    throw UsageError("{} is not named for a problem, as in DIRECTORY/PROBLEM/MODEL/a.cu. {}",
                     directory.string(), format_suggestion(name.string(), list_problem_names()));
  }
  for (const fs::path file : files) {
    if (config && std::ranges::contains(config_sources, fs::weakly_canonical(directory / file)))
      continue;
    ManifestEntry entry{config.value_or(name), {}, directory.parent_path(), name / file};
    if (file.has_parent_path()) entry.meta[kSubdirectoryMetaKey] = *file.begin();
    with_error_context(directory / file, [&] { visit(entry); });
  }
}

void visit_directory(const fs::path& directory, const EntryVisitor& visit) {
  Paths sources = list_files_recursively(directory, OnUnreadable::fail);
  std::erase_if(sources, std::not_fn(has_source_extension));
  check_entry_count(sources.size(), directory);
  std::map<fs::path, std::set<std::string>> files_by_problem;
  for (const fs::path& source : sources) {
    const fs::path relative = source.lexically_relative(directory);
    if (!relative.has_parent_path()) {
      throw UsageError("{}: move it into a subdirectory that is named for its problem",
                       source.string());
    }
    files_by_problem[directory / *relative.begin()].insert(
        relative.lexically_relative(*relative.begin()));
  }
  for (const auto& [problem_directory, files] : files_by_problem) {
    visit_problem_directory(problem_directory, files, visit);
  }
}

std::string read_string_field(const Json& object, const std::string& field) {
  if (object.contains(field) && object[field].is_string()) return to_unquoted_text(object[field]);
  throw UsageError("{}: expected a string, as in {}", field, kExampleLine);
}

Labels read_labels_field(const Json& object, const std::string& field) {
  Labels labels;
  if (!object.contains(field) || object[field].is_null()) return labels;
  if (!object[field].is_object()) throw UsageError("{}: expected an object", field);
  for (const auto& [name, value] : object[field].items()) {
    if (value.is_structured())
      throw UsageError("{}.{}: expected one number or string", field, name);
    if (!value.is_null()) labels[name] = to_unquoted_text(value);
  }
  return labels;
}

ManifestEntry parse_manifest_line(const std::string& line, const fs::path& directory) {
  if (line.size() > kMaxLineBytes) throw UsageError("the line exceeds the limit of 1 MiB");
  const std::string format_hint =
      fmt::format("each line must be one JSON object, as {}", kExampleLine);
  const Json object = with_error_context(format_hint, [&] { return parse_strict_json(line); });
  if (!object.is_object()) throw UsageError("{}", format_hint);
  const Strings fields{"problem", "params", "file", "meta"};
  for (const auto& [field, value] : object.items()) {
    if (std::ranges::contains(fields, field)) continue;
    throw UsageError("unknown field '{}'. {}", field, format_suggestion(field, fields));
  }
  return {resolve_target(directory, read_string_field(object, "problem")),
          read_labels_field(object, "params"), directory,
          fs::path(read_string_field(object, "file")).lexically_normal(),
          read_labels_field(object, "meta")};
}

void visit_manifest(const fs::path& manifest, const EntryVisitor& visit) {
  const std::size_t size_bytes = check_file_size(manifest, kMaxManifestBytes);
  std::size_t line_count = 0;
  std::ifstream lines(manifest);
  for (std::string line; std::getline(lines >> std::ws, line);)
    check_entry_count(++line_count, manifest);
  const std::size_t read_bytes = for_each_line(manifest, [&](const std::string& line, std::size_t) {
    if (line != "\xEF\xBB\xBF" && line != "\xEF\xBB\xBF\r") {
      visit(parse_manifest_line(line, manifest.parent_path()));
    }
  });
  if (read_bytes < size_bytes) {
    throw UsageError("{} is truncated at byte {}; regenerate the manifest", manifest.string(),
                     read_bytes);
  }
}

}  // namespace

void for_each_manifest_entry(const fs::path& input_path, const EntryVisitor& visit) {
  try {
    (fs::is_directory(input_path) ? visit_directory : visit_manifest)(input_path, visit);
  } catch (const fs::filesystem_error& error) {
    throw UsageError("cannot read {}: {}",
                     (error.path1().empty() ? input_path : error.path1()).string(),
                     error.code().message());
  }
}

}  // namespace kbench
