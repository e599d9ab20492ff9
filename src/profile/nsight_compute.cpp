#include "profile/nsight_compute.hpp"

#include "build/toolchain.hpp"
#include "runtime/tool_worker.hpp"

namespace kbench {

fs::path get_profiler_program() { return get_cuda_program("ncu"); }

std::expected<void, std::string> save_profile(TrialBuffers& buffers, const Trial& trial,
                                              const VariantLauncher& launcher,
                                              const WorkerSpec& worker_spec, const fs::path& file) {
  constexpr std::size_t kMaxLogLineCount = 8;
  const auto worker =
      start_tool_worker(worker_spec, "ncu",
                        {get_profiler_program(), "--clock-control", "none", "--set", "full",
                         "--profile-from-start", "off", "--log-file", "log", "-o", "profile"});
  buffers.load(trial);
  try {
    launcher.with_executor(worker).launch_unchecked(buffers, {});
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // The variant has passed already, so the profiler caused this, and its log gives the reason.
  }
  worker->close_and_wait();
  const fs::path scratch_directory = worker->get_spec().policy.scratch_directory;
  const fs::path report = scratch_directory / "profile.ncu-rep";
  if (!fs::is_regular_file(fs::symlink_status(report))) {
    return std::unexpected(get_first_lines(read_file(scratch_directory / "log"), kMaxLogLineCount));
  }
  fs::create_directories(file.parent_path());
  write_file(file, read_file(report, SIZE_MAX));
  return {};
}

}  // namespace kbench
