#include "sandbox/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr int kPollTimeoutMs = 50;
constexpr std::size_t kMaxOutputBytes = 1 << 20;

Strings make_child_environment(const Command& command) {
  if (command.policy) return make_sandbox_environment(*command.policy);
  Variables variables = get_inherited_variables();
  for (const auto& [name, value] : command.environment_overrides) {
    variables.erase(name);
    if (value) variables.emplace(name, *value);
  }
  return format_assignments(variables);
}

}  // namespace

std::vector<char*> to_c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Process::Process(const Command& command) {
  Pipe output_pipe = make_pipe();
  output_ = std::move(output_pipe.read_end);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output_pipe.write_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_pipe.write_end.get(), STDERR_FILENO);
  if (command.ipc_fd >= 0) posix_spawn_file_actions_adddup2(&actions, command.ipc_fd, kIpcFd);
  posix_spawn_file_actions_addclosefrom_np(&actions, kIpcFd + (command.ipc_fd >= 0 ? 1 : 0));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  Strings argv =
      command.policy ? make_sandbox_command(*command.policy, command.argv) : command.argv;
  Strings variables = make_child_environment(command);
  const int error = posix_spawnp(&pid_, argv[0].c_str(), &actions, &attributes,
                                 to_c_strings(argv).data(), to_c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw MachineError("cannot start {}: {}", argv[0], strerror(error));
}

Process::Event Process::poll_event(std::string& output, int ipc_fd) {
  std::array<pollfd, 2> poll_fds{{{output_.get(), POLLIN, 0}, {ipc_fd, POLLIN, 0}}};
  // Once its output has closed, a child is about to exit.
  poll(poll_fds.data(), poll_fds.size(), output_ ? kPollTimeoutMs : 1);
  throw_if_interrupted();
  output.clear();
  if (poll_fds[0].revents != 0) {
    output.resize(1 << 16);
    output.resize(std::max<ssize_t>(0, read(output_.get(), output.data(), output.size())));
    if (output.empty()) output_ = {};
  }
  if (poll_fds[1].revents != 0) return Event::ipc_readable;
  if (!output.empty()) return Event::output;
  // WNOWAIT keeps the process ID reserved until kill_and_wait() has killed the process group.
  siginfo_t info{};
  waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0 ? Event::exit : Event::none;
}

void Process::send_signal(int signal_number) const {
  if (pid_ > 0) kill(-pid_, signal_number);
}

int Process::kill_and_wait() {
  send_signal(SIGKILL);
  if (rusage usage{}; pid_ > 0 && wait4(std::exchange(pid_, -1), &status_, 0, &usage) > 0) {
    peak_bytes_ = static_cast<std::size_t>(usage.ru_maxrss) << 10;
  }
  return status_;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was terminated by signal {} ({})", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
}

ProcessResult run_process(const Command& command, double timeout_s, const std::stop_token& stop) {
  Process process(command);
  ProcessResult result;
  const Stopwatch timer;
  for (std::string text; process.poll_event(text) != Process::Event::exit;) {
    if (result.output.size() < kMaxOutputBytes) result.output += text;
    result.timed_out = timer.get_elapsed_s() > timeout_s || stop.stop_requested();
    if (result.timed_out) break;
  }
  result.status = process.kill_and_wait();
  return result;
}

}  // namespace kbench
