#include "build/cache.hpp"

#include <algorithm>
#include <sstream>

#include "util/hash.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// This file lists the program's files, an empty line, and the toolchain's files.
constexpr const char* kInputListName = "inputs";
// Another run may be about to load a module that it has just found.
constexpr auto kMinEvictionAge = std::chrono::minutes(10);

Module locate_module(const fs::path& entry, const BuildInputs& inputs) {
  const fs::path data_directory = get_data_directory();
  Paths program_files;
  for (const fs::path& file : inputs.program_files) program_files.push_back(data_directory / file);
  Dependencies dependencies = hash_files(program_files);
  std::string toolchain_state;
  for (const fs::path& file : inputs.toolchain_files) toolchain_state += hash_file_metadata(file);
  const std::string name = compute_fingerprint(toolchain_state, dependencies) + ".so";
  return {entry / name, "", std::move(dependencies)};
}

}  // namespace

std::optional<Module> find_module(const fs::path& entry) {
  if (!fs::exists(entry / kInputListName)) return {};
  BuildInputs inputs;
  Paths* section = &inputs.program_files;
  std::istringstream lines(read_file(entry / kInputListName));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) {
      section = &inputs.toolchain_files;
    } else {
      section->emplace_back(line);
    }
  }
  Module module = locate_module(entry, inputs);
  std::error_code error;  // An installation's modules are read-only.
  fs::last_write_time(module.path, fs::file_time_type::clock::now(), error);
  return fs::exists(module.path) ? std::optional(std::move(module)) : std::nullopt;
}

Module store_module(const fs::path& entry, const fs::path& module_file, const BuildInputs& inputs,
                    fs::file_time_type start_time) {
  Module module = locate_module(entry, inputs);
  if (is_any_modified_since(inputs.program_files, start_time)) {
    module.dependencies[0].hash = hash_text(module_file.string());
    module.path = entry / (module.dependencies[0].hash + ".so");
  }
  fs::create_directories(entry);
  fs::rename(module_file, module.path);
  std::string list;
  for (const Paths& section : {inputs.program_files, inputs.toolchain_files}) {
    for (const fs::path& file : section) list += file.string() + "\n";
    list += "\n";
  }
  write_file(entry / kInputListName, list);
  return module;
}

fs::path remove_stale_entries(fs::path directory) {
  constexpr auto kStaleEntryAge = std::chrono::hours(7 * 24);
  std::error_code error;
  for (const auto& child : list_directory(directory, OnUnreadable::skip)) {
    if (child.last_write_time(error) < fs::file_time_type::clock::now() - kStaleEntryAge) {
      fs::remove_all(child, error);
    }
  }
  return directory;
}

void trim_cache(const fs::path& entries_directory, std::uintmax_t limit_bytes) {
  std::error_code error;  // A concurrent run may remove the same files.
  std::vector<std::pair<fs::file_time_type, fs::path>> modules;
  std::uintmax_t total_bytes = 0;
  for (const auto& entry : list_directory(entries_directory, OnUnreadable::skip)) {
    for (const auto& file : list_directory(entry, OnUnreadable::skip)) {
      const std::uintmax_t file_bytes = file.file_size(error);
      if (error) continue;
      total_bytes += file_bytes;
      modules.emplace_back(file.last_write_time(error), file);
    }
  }
  std::ranges::sort(modules);
  for (const auto& [last_use_time, file] : modules) {
    if (total_bytes <= limit_bytes ||
        last_use_time > fs::file_time_type::clock::now() - kMinEvictionAge)
      break;
    const std::uintmax_t file_bytes = fs::file_size(file, error);
    if (!error) total_bytes -= file_bytes;
    fs::remove(file, error);
    fs::remove(file.parent_path(), error);  // This fails unless the directory is empty.
  }
}

}  // namespace kbench
