// The flags --format and --out, and the writing of a command's results.
#pragma once

#include <functional>

#include "cli/parser.hpp"
#include "util/files.hpp"

namespace kbench {

// The default directory of reports, journals and profiles.
inline constexpr const char* kResultsDirectory = "results";

using Renderer = std::function<std::string(const std::string& format, bool use_color)>;

class OutputFlags {
 public:
  // The first of `formats` is the default.
  OutputFlags(Parser& parser, Strings formats);

  // Throws UsageError if an output file is not writable, has an unknown extension or is one of
  // `inputs`. Call it before any evaluation starts.
  void validate(const Paths& inputs = {}) const;
  // Redirects each output that would replace one of `protected_files` to a new file in the same
  // directory.
  void redirect_protected_files(const Paths& protected_files, const std::string& reason);
  // Writes each file, and then standard output. A file's error is rethrown after all are written.
  void write(const Renderer& render) const;

  Strings files;

 private:
  Strings formats_;
  std::string format_;
};

}  // namespace kbench
