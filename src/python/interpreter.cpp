#include "python/interpreter.hpp"

#include <algorithm>
#include <set>

#include "problem/build_spec.hpp"
#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/fingerprint.hpp"
#include "util/hash.hpp"
#include "util/json.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

fs::path get_adapter_directory() { return get_library_directory() / "python"; }

}  // namespace

KBENCH_JSON_FIELDS(Interpreter, program, prefixes, sys_path, torch_version, torch_has_cuda)

std::string Interpreter::get_unavailable_reason(bool is_gpu) const {
  if (program.empty())
    return "python3 is not on PATH; use --python to select an interpreter that has PyTorch";
  if (torch_version.empty()) {
    return program + " has no PyTorch; install it, or select another interpreter with --python";
  }
  if (is_gpu && !torch_has_cuda) {
    return fmt::format("the PyTorch of {} has no CUDA support; use --python or --device cpu",
                       program);
  }
  return "";
}

Paths Interpreter::list_user_directories() const {
  Paths directories;
  for (const fs::path directory : sys_path) {
    const bool is_installed =
        directory.filename().string().ends_with("-packages") ||
        std::ranges::any_of(prefixes, [&](const fs::path& prefix) {
          return is_within(directory, prefix / "lib") || is_within(directory, prefix / "lib64");
        });
    if (!is_installed) directories.push_back(fs::weakly_canonical(directory));
  }
  return directories;
}

std::string Interpreter::hash_installed_modules() const {
  std::set<std::string> modules{program};
  std::error_code error;
  for (const std::string& directory : sys_path) {
    for (const fs::path& path : fs::directory_iterator(directory, error)) {
      if (path.extension() == ".dist-info") {
        modules.insert(path.string() + hash_file_metadata(path / "RECORD"));
      } else if (is_python_file(path) || fs::exists(path / "__init__.py", error)) {
        modules.insert(path);
      }
    }
  }
  return hash_text(join({modules.begin(), modules.end()}));
}

std::string Interpreter::format_pythonpath() const {
  return fmt::format("{}:{}", get_adapter_directory().string(), join(sys_path, ":"));
}

Interpreter find_interpreter(const std::string& name) {
  constexpr double kTimeoutS = 60;
  const ProcessResult result = run_process({{"/usr/bin/env", "--", name.empty() ? "python3" : name,
                                             get_adapter_directory() / "kbench_adapter/probe.py"},
                                            {}},
                                           kTimeoutS);
  for (const std::string& line : split(result.output, "\n")) {
    if (line.starts_with('{') && is_json(line)) return parse_json(line).get<Interpreter>();
  }
  if (name.empty()) return {};
  throw UsageError("--python: {} does not run as Python 3: {}", name,
                   get_first_lines(result.output, 4));
}

}  // namespace kbench
