// The user's Python interpreter and its PyTorch installation.
#pragma once

#include "util/files.hpp"
#include "util/text.hpp"

namespace kbench {

struct Interpreter {
  std::string program;  // sys.executable, unresolved: its symlink selects the virtual environment.
  Strings prefixes;
  Strings sys_path;
  std::string torch_version;  // Empty if PyTorch is not installed.
  bool torch_has_cuda = false;

  // Returns why it cannot run variants on a GPU (if `is_gpu`) or the CPU, or "" if it can.
  [[nodiscard]] std::string get_unavailable_reason(bool is_gpu) const;
  // The entries of `sys_path` that contain the user's code, not installed packages.
  [[nodiscard]] Paths list_user_directories() const;
  // Changes when a package is installed or removed, or a module appears on `sys_path`.
  [[nodiscard]] std::string hash_installed_modules() const;
  // The value for PYTHONPATH: the adapter, then `sys_path`.
  [[nodiscard]] std::string format_pythonpath() const;
};

// Probes the interpreter `name`, and throws UsageError if it does not run. An empty `name` selects
// python3 on PATH; if that does not run, the result has an empty `program`.
Interpreter find_interpreter(const std::string& name);

}  // namespace kbench
