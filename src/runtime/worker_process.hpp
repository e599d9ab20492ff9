// The judge's handle on a worker. The process starts on demand, and restarts after it has exited.
// It is suspended between requests, so it can neither observe nor disturb another worker's launch.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "device/device.hpp"
#include "python/interpreter.hpp"
#include "runtime/executor.hpp"
#include "runtime/failure.hpp"
#include "sandbox/process.hpp"
#include "util/fingerprint.hpp"
#include "worker/protocol.hpp"

namespace kbench {

struct PythonHost {
  Interpreter interpreter;
  Strings command;
};

struct WorkerSpec {
  int ordinal = -1;  // The GPU ordinal, or -1 for the CPU.
  Policy policy;
  double timeout_s = 0;
  Strings tool_command;              // The command of the NVIDIA tool that wraps it, if any.
  std::optional<PythonHost> python;  // Hosts the request loop in place of kbench-worker.
  // It is prepared as soon as the process first starts, so that Python builds run concurrently.
  std::optional<Call> first_call;
};

// Its methods throw a Failure if the variant's code crashes, hangs or exits.
class Worker final : public Executor {
 public:
  explicit Worker(WorkerSpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] const WorkerSpec& get_spec() const { return spec_; }

  [[nodiscard]] bool is_running() const { return process_.has_value(); }
  [[nodiscard]] bool is_starting() const { return is_running() && !is_ready_; }
  [[nodiscard]] bool is_on_gpu() const override { return spec_.ordinal >= 0; }
  [[nodiscard]] bool uses_host_memory() const override {
    return !is_on_gpu() || !spec_.tool_command.empty();
  }
  [[nodiscard]] bool is_python_host() const { return spec_.python.has_value(); }

  // Takes effect at the next start.
  void grant_read_access(const fs::path& path);
  // Returns without waiting for the process to create its CUDA context.
  void start();
  void wait_until_ready();
  void stop() override;
  // Closes the socket and waits for the process to exit, so that a tool can write its report.
  void close_and_wait();

  std::optional<Signature> get_signature(const std::string& module, const std::string& entry);
  // Runs the setup function unless it last ran for an equal `call`. Returns whether it ran.
  bool prepare(const Call& call);
  Measurement launch(const Call& call, const SharedMemory& memory,
                     const LaunchOptions& options) override;
  // Shared memory is freed only after every worker has unmapped it.
  void unmap_memory();
  [[nodiscard]] Strings get_libraries() const override { return libraries_; }
  // The user's files that a Python host has opened. A native worker reports none.
  [[nodiscard]] Dependencies hash_opened_files() const;

 private:
  void send(Request request, int fd = -1);
  Reply receive(double timeout_s);
  Reply send_and_receive(Request request, double timeout_s, int fd = -1);
  void forward_output(const std::string& output);
  [[noreturn]] void fail(Verdict verdict, const std::string& cause, const std::string& reason);
  [[noreturn]] void fail_as_killed();
  [[noreturn]] void fail_as_exited();

  WorkerSpec spec_;
  fs::file_time_type creation_time_ = fs::file_time_type::clock::now();
  std::optional<Process> process_;
  Fd socket_;
  std::deque<std::uint64_t> nonces_;  // One for each request that has no reply yet.
  bool is_ready_ = false;
  // The memory that the process has mapped. It is not identified by its address, because a later
  // allocation can reuse that.
  std::optional<std::weak_ptr<std::byte>> mapped_data_;
  std::size_t mapped_host_bytes_ = 0;
  std::map<std::string, Call> prepared_calls_;
  Strings libraries_;
  std::size_t forwarded_bytes_ = 0;
  std::string output_tail_;
};

}  // namespace kbench
