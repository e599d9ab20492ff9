#include "build/diagnostics.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "build/includes.hpp"
#include "util/error.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxDiagnosticLines = 20;

// Omits the leading lines, which describe kbench's wrapper.
std::string summarize_diagnostics(const ProcessResult& result) {
  if (result.timed_out) return "the compiler did not finish within the build timeout";
  std::string_view text = result.output;
  while (text.starts_with("In file included from") || text.starts_with("         ")) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  if (text.empty()) return "the compiler " + describe_wait_status(result.status);
  return get_first_lines(text, kMaxDiagnosticLines);
}

}  // namespace

bool reports_exhausted_resource(const std::string& diagnostics, const BuildSpec& build_spec) {
  // These messages come from GCC, nvcc, the linker, the dynamic loader, ninja and strerror.
  const Strings messages{"No space left on device",
                         "Disk quota exceeded",
                         "Cannot allocate memory",
                         "memory exhausted",
                         "out of memory allocating",
                         "error: out of memory",
                         "ERROR: out of memory",
                         "Memory allocation failure",
                         "failed to map segment",
                         "cannot map zero-fill pages",
                         "fork: Resource temporarily unavailable",
                         "Killed signal terminated",
                         "Terminated signal terminated",
                         "terminated with signal 9",
                         "died due to signal 9",
                         "died due to signal 15",
                         "\nKilled\n"};
  const std::string lines = "\n" + diagnostics + "\n";
  Paths files = build_spec.sources;
  boost::push_back(files, list_included_files(build_spec.sources));
  return std::ranges::any_of(messages, [&](const std::string& message) {
    if (!lines.contains(message)) return false;
    return std::ranges::none_of(
        files, [&](const fs::path& file) { return read_file(file).contains(message); });
  });
}

std::string explain_build_failure(const BuildSpec& build_spec, const ProcessResult& result) {
  const std::string source = build_spec.sources[0];
  std::string summary = summarize_diagnostics(result);
  if (result.output.starts_with("kbench-sandbox:")) throw MachineError("{}", result.output);
  if ((WIFSIGNALED(result.status) && !result.timed_out) ||
      reports_exhausted_resource(result.output, build_spec)) {
    throw MachineError(
        "the compiler was killed or ran out of memory or disk space on {}, so no verdict was "
        "recorded:\n{}",
        source, summary);
  }
  if (build_spec.is_built_in) {
    throw MachineError("the built-in {} does not compile on this machine:\n{}", source, summary);
  }
  return summary;
}

}  // namespace kbench
