// Fixture for tests that require PyTorch. It uses the interpreter $KBENCH_TEST_PYTHON, or python3
// if that variable is not set.
#pragma once

#include "python/interpreter.hpp"
#include "support/workspace.hpp"
#include "util/paths.hpp"

namespace kbench {

template <bool UseGpu>
class TorchWorkspace : public std::conditional_t<UseGpu, GpuWorkspace, Workspace> {
  using Base = std::conditional_t<UseGpu, GpuWorkspace, Workspace>;

 protected:
  void SetUp() override {
    Base::SetUp();
    const Interpreter python = find_interpreter(get_environment_variable("KBENCH_TEST_PYTHON"));
    if (!get_environment_variable("KBENCH_TEST_PYTHON").empty()) {
      ASSERT_EQ(python.get_unavailable_reason(false), "");
    }
    if (!python.get_unavailable_reason(UseGpu).empty())
      GTEST_SKIP() << python.get_unavailable_reason(UseGpu);
    python_executable_ = python.program;
  }

  [[nodiscard]] std::string get_common_flags() const {
    return std::string(" --device ") + (UseGpu ? "cuda" : "cpu") + " --python " +
           shell_quote(python_executable_) + " ";
  }

  [[nodiscard]] CommandResult run_kbench(const std::string& arguments) const {
    return this->run_shell("kbench run --format json" + get_common_flags() + arguments);
  }

  void write_python(const std::string& name, const std::string& body) const {
    this->write_text(name, "import torch\n" + body + "\n");
  }

 private:
  std::string python_executable_;
};

// Returns "pass", or "VERDICT CAUSE: REASON" for any other verdict of `variant`.
inline std::string format_outcome(const CommandResult& command_result, const std::string& variant) {
  const Json result = command_result.get_variant_result(variant);
  const auto get_string = [&](const char* key) { return result[key].get<std::string>(); };
  if (result["verdict"] == "pass") return "pass";
  return get_string("verdict") + " " + get_string("cause") + ": " + get_string("reason");
}

}  // namespace kbench
