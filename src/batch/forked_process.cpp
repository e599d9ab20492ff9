#include "batch/forked_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "sandbox/process.hpp"
#include "util/clock.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

// The time that a child gets to stop its workers and remove its scratch directories.
constexpr double kShutdownTimeoutS = 10;
constexpr int kExitPollIntervalMs = 10;
// After its last line, a child may write this character followed by an error message.
constexpr char kErrorPrefix = '!';

}  // namespace

ForkedProcess::ForkedProcess(std::string description, const Task& task)
    : description_(std::move(description)) {
  Pipe pipe = make_pipe();
  pipe_ = std::move(pipe.read_end);
  const pid_t parent_pid = getpid();
  pid_ = check_syscall(fork(), "fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  _exit(static_cast<int>(getppid() == parent_pid ? run_child(pipe.write_end, task)
                                                 : ExitCode::interrupted));
}

ForkedProcess::~ForkedProcess() {
  if (has_ended()) return;
  request_stop();
  pipe_ = {};
  for (const Stopwatch timer; timer.get_elapsed_s() < kShutdownTimeoutS;) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) return;
    poll(nullptr, 0, kExitPollIntervalMs);
  }
  kill_without_waiting();
}

void ForkedProcess::request_stop() const {
  if (pid_ > 0) kill(pid_, SIGTERM);
}

void ForkedProcess::kill_without_waiting() {
  if (pid_ > 0) kill(std::exchange(pid_, -1), SIGKILL);
}

Strings ForkedProcess::read_lines() {
  std::string block(1 << 16, '\0');
  block.resize(check_syscall(read(get_fd(), block.data(), block.size()), "read"));
  if (block.empty()) reap_child();
  read_buffer_ += block;
  Strings lines;
  while (!read_buffer_.starts_with(kErrorPrefix)) {
    const std::size_t line_end = read_buffer_.find('\n');
    if (line_end == std::string::npos) break;
    lines.push_back(read_buffer_.substr(0, line_end));
    read_buffer_.erase(0, line_end + 1);
  }
  return lines;
}

ExitCode ForkedProcess::run_child(const Fd& write_end, const Task& task) {
  pipe_ = {};
  // The parent reports the overall progress, so a child's progress event is only a heartbeat.
  const TaskContext parent_context = get_task_context();
  const auto on_event = [&](const Event& event) {
    ++*heartbeat_counter_;
    if (event.kind != Event::Kind::progress && parent_context.event_sink) {
      parent_context.event_sink(event);
    }
  };
  const TaskScope scope({on_event, parent_context.stop_token});
  const auto send_error = [&](const std::exception& error, ExitCode exit_code) {
    const std::string message = kErrorPrefix + std::string(error.what());
    return write_all(write_end.get(), message) ? exit_code : ExitCode::interrupted;
  };
  try {
    task([&](std::string_view lines) {
      if (!write_all(write_end.get(), lines)) throw Interrupted{};
    });
    return ExitCode::ok;
  } catch (const Interrupted&) {
    return ExitCode::interrupted;
  } catch (const UsageError& error) {
    return send_error(error, ExitCode::usage);
  } catch (const std::exception& error) {
    return send_error(error, ExitCode::machine);
  }
}

void ForkedProcess::reap_child() {
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  pipe_ = {};
  if (status == 0) return;
  const auto exited_with = [&](ExitCode exit_code) {
    return WIFEXITED(status) && WEXITSTATUS(status) == static_cast<int>(exit_code);
  };
  if (exited_with(ExitCode::interrupted)) throw Interrupted{};
  if (!read_buffer_.starts_with(kErrorPrefix)) {
    throw MachineError("{} {}", description_, describe_wait_status(status));
  }
  if (exited_with(ExitCode::usage)) throw UsageError("{}", read_buffer_.substr(1));
  throw MachineError("{}", read_buffer_.substr(1));
}

}  // namespace kbench
