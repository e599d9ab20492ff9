// Finds the files that the user named and that were skipped on every case.
#pragma once

#include "result/report.hpp"

namespace kbench {

class UncheckedFiles {
 public:
  void add(const Result& result);
  // If a file was skipped on every case, throws MachineError with its name and the reason.
  void throw_if_any() const;

 private:
  // Keyed by file. The reason is std::nullopt once the file has run on any case.
  std::map<std::string, std::optional<std::string>> skip_reasons_;
};

}  // namespace kbench
