#include "util/paths.hpp"

#include <cstdlib>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

fs::path get_install_prefix() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path();
}

fs::path select_cache_directory() {
  if (fs::path configured = get_environment_variable("KBENCH_CACHE"); !configured.empty())
    return configured;
  if (const fs::path xdg_cache = get_environment_variable("XDG_CACHE_HOME"); !xdg_cache.empty()) {
    return xdg_cache / "kbench";
  }
  return fs::path(get_environment_variable("HOME")) / ".cache/kbench";
}

}  // namespace

fs::path get_data_directory() { return get_install_prefix() / "share/kbench"; }

fs::path get_library_directory() { return get_install_prefix() / "lib/kbench"; }

fs::path get_cache_directory() {
  const fs::path directory = select_cache_directory();
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) {
    throw MachineError(
        "cannot create cache directory {}: {}. Set KBENCH_CACHE to a writable directory.",
        directory.string(), error.message());
  }
  return fs::canonical(directory);
}

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Paths get_search_path(const char* variable_name) {
  Paths directories;
  std::error_code error;
  for (const std::string& entry : split(get_environment_variable(variable_name), ":")) {
    if (fs::is_directory(entry, error)) directories.push_back(fs::absolute(entry));
  }
  return directories;
}

}  // namespace kbench
