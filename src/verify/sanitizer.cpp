#include "verify/sanitizer.hpp"

#include <array>

#include "build/toolchain.hpp"
#include "runtime/tool_worker.hpp"
#include "util/error.hpp"
#include "util/regex.hpp"

namespace kbench {
namespace {

// The timed shape is skipped if a tool would need longer than this for one launch.
constexpr double kMaxSanitizedLaunchS = 5;
constexpr std::size_t kMaxErrorLineCount = 8;

struct SanitizerTool {
  const char* name;
  double approximate_slowdown;
};

constexpr std::array<SanitizerTool, 3> kSanitizerTools{
    {{"memcheck", 2500}, {"racecheck", 20000}, {"initcheck", 2500}}};

// One trial for each shape and alignment, because the tools track addresses and ignore values.
std::vector<Trial> select_sanitizer_trials(std::vector<Trial> trials, bool only_smaller_shapes) {
  const Trial timed_trial = trials[0];
  const double timed_bytes = timed_trial.problem_case.count_bytes(&Tensor::is_read);
  std::erase_if(trials, [&](const Trial& trial) {
    return trial.family != timed_trial.family ||
           (only_smaller_shapes && trial.problem_case.count_bytes(&Tensor::is_read) >= timed_bytes);
  });
  return trials;
}

// Returns the first error in `log`. Throws MachineError if the tool did not run to its summary.
std::optional<std::string> read_sanitizer_error(const fs::path& log) {
  Strings lines;
  bool has_summary = false;
  bool is_error_free = false;
  for (const std::string& line : split(fs::exists(log) ? read_file(log) : "", "\n")) {
    const std::string text = line.substr(std::min(line.find_first_not_of("= "), line.size()));
    if (text.contains("SUMMARY")) {
      has_summary = true;
      // Racecheck reports a missing __syncwarp as a warning.
      is_error_free = search_regex(text, R"([ (]0 errors($|, 0 warnings))").has_value();
    } else if (!text.empty() && text != "COMPUTE-SANITIZER") {
      lines.push_back(text);
    }
  }
  const std::string error = get_first_lines(join(lines, "\n"), kMaxErrorLineCount);
  if (!has_summary || error.contains("not supported")) {
    throw MachineError("compute-sanitizer could not check this device: {}", error);
  }
  return is_error_free || error.empty() ? std::nullopt : std::optional(error);
}

void run_sanitizer(TrialBuffers& buffers, const std::vector<Trial>& trials,
                   VariantLauncher launcher, Worker& worker, const char* tool_name,
                   const Trial& timed_trial) {
  std::optional<Failure> failure;
  try {
    for (const Trial& trial : trials) {
      buffers.load(trial);
      launcher.launch_or_throw(buffers);
    }
  } catch (const Failure& launch_failure) {
    failure = launch_failure;
  }
  worker.close_and_wait();
  if (failure && failure->verdict == Verdict::timeout) throw Failure(*failure);
  if (const auto error = read_sanitizer_error(worker.get_spec().policy.scratch_directory / "log")) {
    throw Failure(Verdict::wrong, tool_name, fmt::format("{} found:\n{}", tool_name, *error),
                  failure && failure->trial ? failure->trial : timed_trial);
  }
  if (failure) throw Failure(*failure);
}

}  // namespace

fs::path get_sanitizer_program() { return get_cuda_program("compute-sanitizer"); }

Strings run_sanitizers(TrialBuffers& buffers, const std::vector<Trial>& trials,
                       const VariantLauncher& launcher, const WorkerSpec& worker_spec,
                       double time_us) {
  std::vector<std::shared_ptr<Worker>> workers;
  workers.reserve(kSanitizerTools.size());
  for (const SanitizerTool& tool : kSanitizerTools) {
    workers.push_back(start_tool_worker(
        worker_spec, tool.name,
        {get_sanitizer_program(), "--tool", tool.name, "--log-file", "log", "--print-limit", "1",
         "--report-api-errors", "no", "--show-backtrace", "device"}));
  }
  Strings warnings;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    const SanitizerTool& tool = kSanitizerTools.at(i);
    const bool is_too_slow = time_us * 1e-6 * tool.approximate_slowdown > kMaxSanitizedLaunchS;
    std::vector<Trial> selected_trials = select_sanitizer_trials(trials, is_too_slow);
    if (selected_trials.empty()) {
      selected_trials = {trials[0]};
    } else if (is_too_slow) {
      warnings.push_back(fmt::format(
          "{} ran on the smaller edge shapes only: this one takes too long", tool.name));
    }
    run_sanitizer(buffers, selected_trials, launcher.with_executor(workers[i]), *workers[i],
                  tool.name, trials[0]);
  }
  return warnings;
}

}  // namespace kbench
