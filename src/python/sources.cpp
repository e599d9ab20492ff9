#include "python/sources.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <set>

#include "build/includes.hpp"
#include "problem/build_spec.hpp"

namespace kbench {
namespace {

// Each file is an argument of the sandbox command, and a directory may be an entire virtual
// environment.
constexpr std::size_t kMaxSourceFileCount = 2000;

bool contains_any_substring(const std::string& text,
                            std::initializer_list<std::string_view> substrings) {
  return std::ranges::any_of(substrings,
                             [&](std::string_view substring) { return text.contains(substring); });
}

// Returns the tokens of those lines of `file` that import a module or name a source file.
std::set<std::string> list_referenced_names(const fs::path& file) {
  std::set<std::string> names;
  for (const std::string& line : split(read_file(file), "\n")) {
    if (!contains_any_substring(line, {"import", ".cu\"", ".cu'", ".cpp", ".cuh"})) continue;
    for (const std::string& token : split(line, " \t.,;()[]\"'/")) names.insert(token);
  }
  return names;
}

// Adds to `files` the source file or directory `path` and, recursively, the siblings it refers to.
void add_referenced_files(const fs::path& path, std::set<fs::path>& files) {
  std::error_code error;
  const auto is_source = [&](const fs::path& file) {
    return (is_python_file(file) || is_code_file(file)) && fs::is_regular_file(file, error);
  };
  if (fs::is_directory(path, error)) {
    for (const fs::path& child : list_files_recursively(path, OnUnreadable::skip)) {
      if (files.size() >= kMaxSourceFileCount) break;
      if (is_source(child)) files.insert(child);
    }
  }
  if (!is_source(path) || !files.insert(path).second) return;
  if (is_code_file(path)) {
    for (const fs::path& header : list_local_files({path})) files.insert(header);
    return;
  }
  const std::set<std::string> referenced_names = list_referenced_names(path);
  for (const fs::path& sibling : fs::directory_iterator(path.parent_path(), error)) {
    if (referenced_names.contains(sibling.stem())) add_referenced_files(sibling, files);
  }
}

}  // namespace

bool needs_python(const BuildSpec& build_spec) {
  if (build_spec.is_built_in) return false;
  return is_python_file(build_spec.sources[0]) ||
         contains_any_substring(read_file(build_spec.sources[0]), {"PYBIND11_MODULE"});
}

bool contains_gpu_code(const BuildSpec& build_spec) {
  return is_python_file(build_spec.sources[0]) &&
         contains_any_substring(read_file(build_spec.sources[0]),
                                {"import triton", "from triton", "__global__", ".cu\"", ".cu'"});
}

Paths list_python_files(const BuildSpec& build_spec) {
  std::set<fs::path> imported;
  for (const fs::path& source : build_spec.sources) add_referenced_files(source, imported);
  for (const fs::path& source : build_spec.sources) imported.erase(source);
  Paths files = build_spec.sources;
  boost::push_back(files, imported);
  return files;
}

Paths list_python_readable_paths(const BuildSpec& build_spec) {
  Paths files = list_python_files(build_spec);
  if (!is_python_file(build_spec.sources[0]))
    boost::push_back(files, list_build_readable_paths(build_spec));
  return files;
}

Paths list_python_inputs(const BuildSpec& build_spec) {
  Paths files = list_python_files(build_spec);
  if (!is_python_file(build_spec.sources[0]))
    boost::push_back(files, list_possible_inputs(build_spec));
  return files;
}

}  // namespace kbench
