// Test fixtures that run the kbench executable in a temporary directory.
#pragma once

#include <gmock/gmock.h>

#include "util/files.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace kbench {

// Returns the root of the source tree, which contains the corpus and the docs.
fs::path get_checkout_directory();

struct CommandResult {
  int exit_code = -1;
  std::string out, err;

  // These functions parse `out` as a report, so the command must use --format json.
  [[nodiscard]] Json get_results() const;
  [[nodiscard]] Json get_variant_result(const std::string& variant) const;
};

class Workspace : public testing::Test {
 protected:
  [[nodiscard]] fs::path get_path(const std::string& name = "") const {
    return working_directory_.get_path() / name;
  }
  void write_text(const std::string& name, std::string_view text) const;

  // Runs `command` in bash, with kbench on PATH and a build cache that is private to the test.
  [[nodiscard]] CommandResult run_shell(const std::string& command) const;
  // Runs `kbench run --device cpu --format json` with `arguments`.
  [[nodiscard]] CommandResult run_on_cpu(const std::string& arguments) const;

 private:
  TempDirectory working_directory_{fs::temp_directory_path()};
  // Holds the build cache and the captured stdout and stderr.
  TempDirectory state_directory_{fs::temp_directory_path()};
};

// Skips the test if there is no GPU. A suite that uses this fixture needs a name that starts with
// "Gpu", which gives its tests the CTest label `gpu`.
class GpuWorkspace : public Workspace {
 protected:
  void SetUp() override;
  [[nodiscard]] CommandResult run_on_gpu(const std::string& arguments) const;
};

// Returns the source of a correct CPU softmax. `includes` is placed at the top of the file, and
// `prologue` at the start of solve().
std::string make_correct_softmax_source(const std::string& prologue = "",
                                        const std::string& includes = "");

// Returns the source of a CPU vector_add that assigns `expression` to c[i]. `expression` may use
// a[i] and b[i].
std::string make_vector_add_source(const std::string& expression = "a[i] + b[i]",
                                   const std::string& includes = "");

// Shell command that commits every file in the current directory.
inline const std::string kCommitCommand =
    "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a";

// Returns the message of the exception that `action` throws, or "" if it does not throw.
template <class Action>
std::string get_exception_message(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace kbench
