#include "runtime/worker_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <csignal>
#include <random>

#include "build/builder.hpp"
#include "python/host.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"
#include "util/resources.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

// The driver creates contexts serially, so a worker may wait for many others.
constexpr double kStartTimeoutS = 180;
// This is added to --timeout, for loading a module and creating a library's handles.
constexpr double kSetupTimeoutS = 10;
// Triton and torch.compile compile and tune during the first call at a shape.
constexpr double kCompileTimeoutFactor = 12;
// Python takes this many times longer than C++ to enqueue a call.
constexpr double kPythonBlockTimeoutFactor = 4;
// An exiting process closes its socket shortly before its wait status is available.
constexpr double kExitTimeoutS = 5;
// A killed worker counts as leaking only if its peak exceeded both this and half of the free
// memory.
constexpr std::size_t kMinExcessiveBytes = std::size_t{4} << 30;
constexpr std::size_t kMaxForwardedBytes = 16 << 10;
constexpr std::size_t kMaxOutputTailBytes = 400;

// `cause` comes from an untrusted worker. Any value that is not listed here maps to "exception".
std::pair<Verdict, std::string> classify_cause(const std::string& cause) {
  if (cause == "compile" || cause == "signature") return {Verdict::build_error, cause};
  if (cause == "bad-output") return {Verdict::wrong, cause};
  return {Verdict::crash, cause == "device-error" ? cause : "exception"};
}

}  // namespace

void Worker::grant_read_access(const fs::path& path) {
  if (!std::ranges::contains(spec_.policy.readable_paths, path))
    spec_.policy.readable_paths.push_back(path);
}

void Worker::start() {
  if (process_) return;
  std::array<int, 2> socket_fds{};
  check_syscall(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket_fds.data()),
                "socketpair");
  socket_ = Fd(socket_fds[0]);
  const Fd worker_socket(socket_fds[1]);
  Strings argv = spec_.tool_command;
  const Strings host_command =
      spec_.python ? spec_.python->command : Strings{get_library_directory() / "kbench-worker"};
  boost::push_back(argv, host_command);
  argv.push_back(std::to_string(spec_.ordinal));
  if (!spec_.tool_command.empty()) argv.emplace_back("tool");
  fs::create_directories(spec_.policy.scratch_directory);
  process_.emplace(Command{argv, spec_.policy, worker_socket.get()});
  send({});
  if (const auto call = std::exchange(spec_.first_call, {}))
    send({Request::Kind::prepare, *call, {}});
}

void Worker::wait_until_ready() {
  start();
  if (is_ready_) return;
  try {
    receive(kStartTimeoutS);
  } catch (const Failure& failure) {
    // No variant's code has run yet.
    throw MachineError("a worker could not start: {}", failure.reason);
  }
  is_ready_ = true;
}

void Worker::stop() {
  process_.reset();
  is_ready_ = false;
  mapped_data_.reset();
  prepared_calls_.clear();
  nonces_.clear();
}

void Worker::close_and_wait() {
  if (!process_) return;
  socket_ = {};
  const Stopwatch timer;
  std::string output;
  while (process_->poll_event(output) != Process::Event::exit &&
         timer.get_elapsed_s() < kStartTimeoutS) {
    forward_output(output);
  }
  stop();
}

void Worker::send(Request request, int fd) {
  static std::mt19937_64 random_engine(std::random_device{}());
  request.nonce = nonces_.emplace_back(random_engine() | 1);
  output_tail_.clear();
  send_request(socket_.get(), request, fd);
  process_->send_signal(SIGCONT);
}

Reply Worker::receive(double timeout_s) {
  const Stopwatch timer;
  std::string output;
  for (auto event = Process::Event::none; event != Process::Event::ipc_readable;) {
    if (timer.get_elapsed_s() > timeout_s) {
      fail(Verdict::timeout, "timeout", fmt::format("no return after {} s (--timeout)", timeout_s));
    }
    event = process_->poll_event(output, socket_.get());
    forward_output(output);
    if (event == Process::Event::exit) fail_as_exited();
  }
  const std::optional<Reply> reply = receive_reply(socket_.get());
  if (!reply) fail_as_exited();
  if (reply->nonce != nonces_.front()) {
    fail(Verdict::crash, "protocol",
         fmt::format("invalid reply on the worker's IPC socket: a variant must not write to fd {}",
                     kIpcFd));
  }
  if (!reply->error.empty()) {
    const auto [verdict, cause] = classify_cause(reply->cause);
    fail(verdict, cause, reply->error);
  }
  nonces_.pop_front();
  if (spec_.tool_command.empty() && nonces_.empty()) process_->send_signal(SIGSTOP);
  return *reply;
}

Reply Worker::send_and_receive(Request request, double timeout_s, int fd) {
  wait_until_ready();
  if (!nonces_.empty()) receive(kBuildTimeoutS);
  send(std::move(request), fd);
  return receive(timeout_s);
}

void Worker::forward_output(const std::string& output) {
  if (output.empty()) return;
  output_tail_ += output;
  output_tail_.erase(0, output_tail_.size() - std::min(output_tail_.size(), kMaxOutputTailBytes));
  if (forwarded_bytes_ >= kMaxForwardedBytes || !spec_.tool_command.empty()) return;
  emit_event(Event::Kind::variant_output, output.substr(0, kMaxForwardedBytes - forwarded_bytes_));
  forwarded_bytes_ += output.size();
  if (forwarded_bytes_ >= kMaxForwardedBytes)
    emit_message("\n[the rest of this variant's output is dropped]");
}

void Worker::fail(Verdict verdict, const std::string& cause, const std::string& reason) {
  if (!spec_.tool_command.empty() && verdict != Verdict::timeout) close_and_wait();
  stop();
  throw Failure(verdict, cause, reason);
}

// The sandbox keeps a worker from sending SIGKILL to itself, so the signal came from the machine.
void Worker::fail_as_killed() {
  const std::size_t peak_bytes = process_->get_peak_bytes();
  const std::size_t private_bytes = peak_bytes - std::min(peak_bytes, mapped_host_bytes_);
  const std::string peak = format_bytes(static_cast<double>(peak_bytes));
  stop();
  if (private_bytes > std::max(kMinExcessiveBytes, get_free_host_bytes() / 2)) {
    throw Failure(Verdict::crash, "leak",
                  fmt::format("it was killed with {} of memory in use", peak));
  }
  throw MachineError(
      "a worker that used {} was killed from outside (SIGKILL), as when the machine runs out of "
      "memory, so no verdict was recorded",
      peak);
}

void Worker::fail_as_exited() {
  const Stopwatch timer;
  std::string output;
  while (process_->poll_event(output) != Process::Event::exit &&
         timer.get_elapsed_s() < kExitTimeoutS) {
    forward_output(output);
  }
  const bool has_exited = timer.get_elapsed_s() < kExitTimeoutS;
  const int status = process_->kill_and_wait();
  if (has_exited && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) fail_as_killed();
  std::string reason =
      fmt::format("its process {} before the call returned", describe_wait_status(status));
  if (!output_tail_.empty()) reason += "; it last printed:\n" + get_first_lines(output_tail_, 8);
  stop();
  throw Failure(Verdict::crash, WIFEXITED(status) ? "exited" : "signal", reason);
}

std::optional<Signature> Worker::get_signature(const std::string& module,
                                               const std::string& entry) {
  return send_and_receive({Request::Kind::describe, {module, entry, {}}, {}},
                          spec_.timeout_s + kSetupTimeoutS)
      .signature;
}

bool Worker::prepare(const Call& call) {
  if (prepared_calls_[call.module] == call) return false;
  const double timeout_s = is_python_host() ? kBuildTimeoutS : spec_.timeout_s + kSetupTimeoutS;
  libraries_ = send_and_receive({Request::Kind::prepare, call, {}}, timeout_s).libraries;
  prepared_calls_[call.module] = call;
  return true;
}

Measurement Worker::launch(const Call& call, const SharedMemory& memory,
                           const LaunchOptions& options) {
  if (!mapped_data_ || mapped_data_->lock() != memory.data) {
    send_and_receive({Request::Kind::map, {}, {}, memory.size_bytes}, kStartTimeoutS,
                     memory.fd.get());
    mapped_data_ = memory.data;
    mapped_host_bytes_ = is_on_gpu() ? 0 : memory.size_bytes;
  }
  const bool may_compile = prepare(call) && is_python_host();
  Request request{Request::Kind::launch, call, options};
  if (is_python_host()) request.options.block_timeout_us *= kPythonBlockTimeoutFactor;
  const Stopwatch timer;
  Measurement measurement =
      send_and_receive(request, spec_.timeout_s * (may_compile ? kCompileTimeoutFactor : 1))
          .measurement;
  measurement.round_trip_us = timer.get_elapsed_us();
  return measurement;
}

void Worker::unmap_memory() {
  prepared_calls_.clear();
  if (!std::exchange(mapped_data_, std::nullopt)) return;
  try {
    send_and_receive({Request::Kind::map, {}, {}}, kSetupTimeoutS);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // The process has exited, which also unmaps the memory. It restarts on demand.
  }
}

Dependencies Worker::hash_opened_files() const {
  if (!spec_.python) return {};
  Dependencies files = hash_files(list_opened_files(spec_.python->interpreter, spec_.policy));
  for (Dependency& file : files) {
    // The worker may have read the earlier contents, so the hash must match no file.
    if (is_any_modified_since({file.path}, creation_time_)) file.hash += "-edited";
  }
  return files;
}

}  // namespace kbench
