// Runs child processes, each in a new process group.
#pragma once

#include <optional>
#include <stop_token>

#include "sandbox/policy.hpp"
#include "util/fd.hpp"

namespace kbench {

// The file descriptor number of Command::ipc_fd in the child.
inline constexpr int kIpcFd = 3;
// The exit status of a command that could not be executed, as in a shell.
inline constexpr int kExecFailedStatus = 127;

struct Command {
  Strings argv;
  std::optional<Policy> policy;
  int ipc_fd = -1;  // Passed to the child as kIpcFd, unless it is negative.
  // Changes to the inherited environment of a child without a `policy`. A value of std::nullopt
  // unsets the variable.
  std::map<std::string, std::optional<std::string>> environment_overrides;
};

// A confined child is killed when the thread that started it exits.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill_and_wait(); }

  enum class Event { output, ipc_readable, exit, none };
  // Waits up to 50 ms for the child to print or exit, or for `ipc_fd` to become readable. Stores
  // the child's new stdout and stderr in `output`. Throws Interrupted if a stop was requested.
  Event poll_event(std::string& output, int ipc_fd = -1);

  // Sends `signal_number` to the child's whole process group.
  void send_signal(int signal_number) const;
  // Kills the process group, reaps the child, and returns its wait status.
  int kill_and_wait();
  // Returns the child's peak resident set size. It is valid after kill_and_wait().
  [[nodiscard]] std::size_t get_peak_bytes() const { return peak_bytes_; }

 private:
  pid_t pid_ = -1;
  int status_ = 0;
  std::size_t peak_bytes_ = 0;
  Fd output_;
};

// Describes a wait status, as in "exited with status 1".
std::string describe_wait_status(int status);

struct ProcessResult {
  int status = 0;  // The wait status, as waitpid() returns it.
  bool timed_out = false;
  std::string output;  // Contains stdout and stderr, truncated after about 1 MiB.
};

// Runs `command` until it exits. Kills it and sets `timed_out` after `timeout_s`, or when `stop` is
// requested. Throws MachineError if it cannot be started.
ProcessResult run_process(const Command& command, double timeout_s,
                          const std::stop_token& stop = {});

// Returns the null-terminated array that exec takes. Its elements point into `strings`.
std::vector<char*> to_c_strings(Strings& strings);

}  // namespace kbench
