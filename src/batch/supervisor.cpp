#include "batch/supervisor.hpp"

#include <poll.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <list>

#include "batch/forked_process.hpp"
#include "runtime/environment.hpp"
#include "util/clock.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

constexpr int kChildPollTimeoutMs = 100;

// A forked process that uses one device, with a watchdog on its heartbeat.
class DeviceProcess : public ForkedProcess {
 public:
  DeviceProcess(const std::string& device, const Task& task)
      : ForkedProcess("the judge process for --device " + device, task), device_(device) {}

  // `elapsed_s` is the time since the previous call. Kills the process and throws MachineError if
  // it has had no heartbeat for `timeout_s`.
  void check_heartbeat(double elapsed_s, double timeout_s) {
    const unsigned count = get_heartbeat_count();
    stalled_s_ = std::exchange(last_heartbeat_count_, count) == count ? stalled_s_ + elapsed_s : 0;
    if (stalled_s_ <= timeout_s || has_ended()) return;
    kill_without_waiting();
    throw MachineError(
        "device {} unresponsive for {} s (--device-timeout). No failure was recorded; rerun the "
        "command to resume.",
        device_, timeout_s);
  }

 private:
  std::string device_;
  unsigned last_heartbeat_count_ = 0;
  double stalled_s_ = 0;
};

// Polls `children` until all have ended. Calls `on_lines` after each poll, even with no lines.
void poll_children(std::list<DeviceProcess>& children, double timeout_s,
                   const std::function<void(const Strings&)>& on_lines) {
  try {
    while (!std::ranges::all_of(children, &DeviceProcess::has_ended)) {
      std::vector<pollfd> poll_fds;
      for (const DeviceProcess& child : children) poll_fds.push_back({child.get_fd(), POLLIN, 0});
      const Stopwatch timer;
      poll(poll_fds.data(), poll_fds.size(), kChildPollTimeoutMs);
      // Time spent suspended, or blocked on standard output, does not count toward `timeout_s`.
      const double elapsed_s = std::min(timer.get_elapsed_s(), kChildPollTimeoutMs / 1e3);
      throw_if_interrupted();
      for (auto poll_fd = poll_fds.begin(); DeviceProcess& child : children) {
        on_lines((poll_fd++)->revents != 0 ? child.read_lines() : Strings{});
        child.check_heartbeat(elapsed_s, timeout_s);
      }
    }
  } catch (...) {
    for (const DeviceProcess& child : children) child.request_stop();
    throw;
  }
}

// The driver assigns consecutive ordinals to the GPUs that CUDA_VISIBLE_DEVICES selects.
void send_visible_gpus(const ForkedProcess::LineSender& send_lines) {
  try {
    for (int ordinal = 0;; ++ordinal) {
      const std::string name = fmt::format("cuda:{}", ordinal);
      select_device(name);
      emit_event(Event::Kind::heartbeat);
      send_lines(name + "\n");
    }
  } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch)
    // `ordinal` is past the last GPU. If there is no GPU, the device runner reports the reason.
  }
}

}  // namespace

DeviceList find_devices(const std::string& device_flag, const RunnerOptions& options) {
  if (device_flag != "auto" && device_flag != "cuda") {
    return {split(device_flag, ","), device_flag.contains("cuda")};
  }
  // CUDA is unusable in a child that is forked after the driver is initialized, so a child
  // enumerates.
  std::list<DeviceProcess> enumerator;
  enumerator.emplace_back(device_flag, send_visible_gpus);
  Strings gpu_names;
  poll_children(enumerator, options.device_timeout_s,
                [&](const Strings& lines) { boost::push_back(gpu_names, lines); });
  return gpu_names.empty() ? DeviceList{{device_flag}, device_flag == "cuda"}
                           : DeviceList{gpu_names, true};
}

void run_on_devices(const Batch& batch, EntryQueue& queue, const DeviceList& devices,
                    const RunnerOptions& options, const RecordSink& record_sink,
                    const std::function<void()>& on_poll) {
  emit_progress("");  // A child must not inherit a visible progress line.
  std::list<DeviceProcess> runners;
  for (const std::string& device : devices.names) {
    runners.emplace_back(device, [&](const ForkedProcess::LineSender& send_lines) {
      run_on_device(batch, queue, device, options.group_size,
                    [&](const std::vector<Record>& records) {
                      std::string lines;
                      for (const Record& record : records) lines += render_record(record);
                      send_lines(lines);
                    });
    });
  }
  poll_children(runners, options.device_timeout_s, [&](const Strings& lines) {
    std::vector<Record> records;
    for (const std::string& line : lines) {
      if (std::optional<Record> record = parse_record(line)) records.push_back(std::move(*record));
    }
    record_sink(records);
    on_poll();
  });
}

}  // namespace kbench
