// Runs a function in a forked process. Unlike Process, it does not exec, so the child shares the
// parent's code, data and shared memory.
#pragma once

#include <functional>

#include "batch/shared_counter.hpp"
#include "util/error.hpp"
#include "util/fd.hpp"
#include "util/text.hpp"

namespace kbench {

// The child sends lines of text to the parent through a pipe. It is killed when the parent exits.
class ForkedProcess {
 public:
  using LineSender = std::function<void(const std::string& lines)>;
  using Task = std::function<void(const LineSender&)>;

  // Forks, and runs `task` in the child. `description` names the child in error messages.
  ForkedProcess(std::string description, const Task& task);
  ForkedProcess(const ForkedProcess&) = delete;
  ForkedProcess& operator=(const ForkedProcess&) = delete;
  // Requests a stop, and kills the child if it has not exited after a timeout.
  ~ForkedProcess();

  // Sends SIGTERM.
  void request_stop() const;
  // Sends SIGKILL. It does not wait, because a child that is blocked in the driver may never exit.
  void kill_without_waiting();

  [[nodiscard]] bool has_ended() const { return pid_ < 0; }
  // Returns the descriptor to poll before read_lines().
  [[nodiscard]] int get_fd() const { return pipe_.get(); }
  // Returns the number of events that the child has emitted, heartbeats included.
  [[nodiscard]] unsigned get_heartbeat_count() const { return *heartbeat_counter_; }

  // Reads the pipe once, and returns the complete lines received. At end of file, reaps the child
  // and rethrows the exception that `task` threw, if any.
  Strings read_lines();

 private:
  ExitCode run_child(const Fd& write_end, const Task& task);
  void reap_child();

  std::string description_;
  SharedCounter heartbeat_counter_ = make_shared_counter();
  Fd pipe_;
  pid_t pid_ = -1;
  std::string read_buffer_;
};

}  // namespace kbench
