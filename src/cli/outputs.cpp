#include "cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>

#include "cli/console.hpp"
#include "export/render.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {

namespace {

// Returns whether `file` is one of `paths`, or a symlink or hard link to one.
bool is_same_file_as_any(const fs::path& file, const Paths& paths) {
  std::error_code error;
  return std::ranges::any_of(
      paths, [&](const fs::path& path) { return fs::equivalent(file, path, error); });
}

}  // namespace

OutputFlags::OutputFlags(Parser& parser, Strings formats)
    : formats_(std::move(formats)), format_(formats_.front()) {
  parser.add_choice("--format", formats_, format_, "the format of standard output");
  parser.add_repeated_option("--out", "FILE", files,
                             "also write FILE, in the format of its extension");
}

void OutputFlags::validate(const Paths& inputs) const {
  for (const std::string& file : files) {
    if (is_same_file_as_any(file, inputs)) {
      throw UsageError("--out {} would overwrite an input; choose another name", file);
    }
    require_writable(file);
    infer_output_format(file, formats_);
  }
}

void OutputFlags::redirect_protected_files(const Paths& protected_files,
                                           const std::string& reason) {
  for (std::string& file : files) {
    if (!fs::is_regular_file(file) || !is_same_file_as_any(file, protected_files)) continue;
    const fs::path path = file;
    // The name is hidden, so that a search of the directory for reports does not count both files.
    file = path.parent_path() / fmt::format(".{}-{}", getpid(), path.filename().string());
    print_message(fmt::format("kbench: {} is unchanged because {}; writing {} instead",
                              path.string(), reason, file));
  }
}

void OutputFlags::write(const Renderer& render) const {
  std::exception_ptr failure;
  for (const std::string& file : files) {
    try {
      write_file(file, render(infer_output_format(file, formats_), false));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  print_output(render(format_, isatty(STDOUT_FILENO) != 0 &&
                                   get_environment_variable("NO_COLOR").empty() &&
                                   get_environment_variable("TERM") != "dumb"));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kbench
