#include "support/workspace.hpp"

#include <sys/wait.h>

#include "runtime/environment.hpp"
#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {

fs::path get_checkout_directory() {
  const std::string override_directory = get_environment_variable("KBENCH_CHECKOUT");
  return override_directory.empty() ? KBENCH_CHECKOUT : override_directory;
}

Json CommandResult::get_results() const {
  if (!is_json(out)) throw std::runtime_error("stdout is not a JSON report; stderr: " + err);
  return parse_json(out).at("results");
}

Json CommandResult::get_variant_result(const std::string& variant) const {
  for (const Json& variant_result : get_results()) {
    if (variant_result["variant"] == variant) return variant_result;
  }
  throw std::runtime_error("no result for variant " + variant + "; stderr: " + err);
}

void Workspace::write_text(const std::string& name, std::string_view text) const {
  fs::create_directories(get_path(name).parent_path());
  write_file(get_path(name), text);
}

CommandResult Workspace::run_shell(const std::string& command) const {
  constexpr double kTimeoutS = 850;
  const std::string binary_directory = fs::canonical("/proc/self/exe").parent_path();
  const std::string script = fmt::format(
      "cd {0}; export PATH={1}:$PATH KBENCH_CACHE={2}/cache; exec >{2}/out 2>{2}/err\n{3}",
      shell_quote(get_path().string()), shell_quote(binary_directory),
      shell_quote(state_directory_.get_path().string()), command);
  const ProcessResult result = run_process({{"bash", "-c", script}, {}}, kTimeoutS);
  return {WIFEXITED(result.status) ? WEXITSTATUS(result.status) : -1,
          read_file(state_directory_.get_path() / "out"),
          read_file(state_directory_.get_path() / "err")};
}

CommandResult Workspace::run_on_cpu(const std::string& arguments) const {
  return run_shell("kbench run --device cpu --format json " + arguments);
}

void GpuWorkspace::SetUp() {
  static const std::string skip_reason = select_device("auto").no_gpu_reason;
  if (!skip_reason.empty()) GTEST_SKIP() << skip_reason;
}

CommandResult GpuWorkspace::run_on_gpu(const std::string& arguments) const {
  return run_shell("kbench run --device cuda --format json " + arguments);
}

std::string make_vector_add_source(const std::string& expression, const std::string& includes) {
  return fmt::format(
      "{}\nvoid solve(const float* a, const float* b, float* c, int n) {{\n"
      "  for (int i = 0; i < n; ++i) c[i] = {};\n}}\n",
      includes, expression);
}

std::string make_correct_softmax_source(const std::string& prologue, const std::string& includes) {
  return includes + R"(
#include <math.h>
void solve(const float* x, float* y, int n) {
  )" + prologue +
         R"(
  double max_value = x[0], sum = 0;
  for (int i = 0; i < n; ++i) max_value = fmax(max_value, x[i]);
  for (int i = 0; i < n; ++i) sum += exp(x[i] - max_value);
  for (int i = 0; i < n; ++i) y[i] = exp(x[i] - max_value) / sum;
}
)";
}

}  // namespace kbench
