#include "build/includes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <fstream>
#include <mutex>
#include <set>

#include "util/paths.hpp"

namespace kbench {
namespace {

bool has_extension(const fs::path& path, const Strings& extensions) {
  return std::ranges::contains(extensions, get_extension(path));
}

bool is_header(const fs::path& path) {
  return has_extension(
      path, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp", ".def", ".tcc"});
}

// Returns the name in `#include "name"`, or "" if `line` is not such a directive.
std::string parse_quoted_include(const std::string& line) {
  const std::size_t quote_offset = line.find('"');
  if (quote_offset == std::string::npos || line.find("include") > quote_offset) return "";
  return line.substr(quote_offset + 1, line.find('"', quote_offset + 1) - quote_offset - 1);
}

// Collects code files and what they include. Each file is listed once, by its canonical path.
class IncludeScanner {
 public:
  void add(const fs::path& path) {
    std::error_code error;
    const fs::path canonical_path = fs::canonical(path, error);
    if (error || !fs::is_regular_file(canonical_path) || !visited_.insert(canonical_path).second)
      return;
    if (!is_code_file(canonical_path)) return data_files.push_back(canonical_path);
    files.push_back(canonical_path);
    std::ifstream text(canonical_path);
    for (std::string line; std::getline(text, line);) {
      const std::string name = parse_quoted_include(line);
      if (!name.empty()) add(path.parent_path() / name);
    }
  }

  Paths files;
  Paths data_files;  // The included files that have no code extension.

 private:
  std::set<fs::path> visited_;
};

// A batch calls this for each of the thousands of sources in `directory`, so a large listing is
// cached until the directory's modification time changes. A recently modified directory is not
// cached, because a further change could leave its coarse timestamp the same.
Paths list_headers(const fs::path& directory) {
  constexpr std::size_t kMaxUncachedEntries = 100;
  constexpr auto kMinCacheableAge = std::chrono::seconds(2);
  static std::mutex mutex;
  static std::map<fs::path, std::pair<fs::file_time_type, Paths>> cache;
  const std::lock_guard lock(mutex);
  std::error_code error;
  const auto modification_time = fs::last_write_time(directory, error);
  if (cache.contains(directory) && cache[directory].first == modification_time) {
    return cache[directory].second;
  }
  const bool is_cacheable = fs::file_time_type::clock::now() - kMinCacheableAge > modification_time;
  const std::vector<fs::directory_entry> entries = list_directory(directory, OnUnreadable::skip);
  Paths headers;
  std::ranges::copy_if(entries, std::back_inserter(headers), is_header);
  if (is_cacheable && entries.size() > kMaxUncachedEntries) {
    cache[directory] = {modification_time, headers};
  }
  return headers;
}

bool may_be_report_or_secret(const fs::path& path) {
  return is_hidden(path) || path.filename() == "results" ||
         has_extension(path, {".json", ".jsonl", ".csv", ".md", ".html", ".xml"});
}

}  // namespace

bool is_code_file(const fs::path& path) {
  return is_header(path) || has_extension(path, {".cu", ".c", ".cc", ".cpp", ".cxx"});
}

Paths list_included_files(const Paths& sources) {
  IncludeScanner scanner;
  for (const fs::path& source : sources) scanner.add(source);
  return scanner.files;
}

Paths list_included_data_files(const Paths& sources) {
  IncludeScanner scanner;
  for (const fs::path& source : sources) scanner.add(source);
  return scanner.data_files;
}

Paths list_local_files(const Paths& sources) {
  Paths roots = sources;
  for (const fs::path& source : sources)
    boost::push_back(roots, list_headers(source.parent_path()));
  return list_included_files(roots);
}

Paths list_build_readable_paths(const BuildSpec& build_spec) {
  std::set<fs::path> children;
  for (const Paths& directories :
       {build_spec.include_directories, build_spec.library_directories}) {
    for (const fs::path& directory : directories) {
      for (const fs::path& child : list_directory(directory, OnUnreadable::skip)) {
        children.insert(child);
      }
    }
  }
  std::erase_if(children, may_be_report_or_secret);
  Paths files = list_local_files(build_spec.sources);
  boost::push_back(files, list_included_files({children.begin(), children.end()}));
  boost::push_back(files, children);
  return files;
}

Paths get_compiler_search_directories() {
  Paths directories;
  for (const char* name : kCompilerSearchVariables) {
    boost::push_back(directories, get_search_path(name));
  }
  return directories;
}

Paths list_searchable_headers(const BuildSpec& build_spec) {
  Paths headers;
  for (const fs::path& directory : build_spec.include_directories) {
    std::ranges::copy_if(list_files_recursively(directory, OnUnreadable::skip),
                         std::back_inserter(headers), is_header);
  }
  return headers;
}

Paths list_possible_inputs(const BuildSpec& build_spec) {
  Paths files = list_local_files(build_spec.sources);
  boost::push_back(files, list_searchable_headers(build_spec));
  for (const fs::path& directory : build_spec.library_directories) {
    for (const std::string& library : build_spec.libraries) {
      for (const char* extension : {".so", ".a"}) {
        files.push_back(directory / fmt::format("lib{}{}", library, extension));
      }
    }
  }
  return files;
}

Paths parse_dependencies(const std::string& rule) {
  Paths paths;
  // The linker leaves spaces unescaped, but names each input again on a line of its own.
  for (const std::string& line : split(rule, "\n")) {
    if (line.starts_with('/') && line.ends_with(':')) paths.emplace_back(split(line, ":")[0]);
  }
  std::string token;
  for (std::size_t i = 0; i <= rule.size(); ++i) {
    const std::string next_two_chars = rule.substr(i, 2);
    if (next_two_chars == "\\ " || next_two_chars == "\\#" || next_two_chars == "$$") {
      token += rule[++i];
    } else if (i < rule.size() && isspace(rule[i]) == 0) {
      token += rule[i];
    } else {
      if (token.starts_with('/') && !token.ends_with(':')) paths.emplace_back(token);
      token.clear();
    }
  }
  return paths;
}

}  // namespace kbench
