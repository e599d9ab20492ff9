#include "timing/gpu_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "util/task.hpp"

namespace kbench {
namespace {

constexpr auto kRetryInterval = std::chrono::milliseconds(10);

// The lock file is named by UUID, because CUDA_VISIBLE_DEVICES renumbers GPUs. It is in /tmp,
// because $TMPDIR and the cache directory differ between users.
Fd acquire_gpu_lock(const DeviceInfo& device, int operation) {
  if (!device.is_gpu()) return {};
  const std::string path = "/tmp/kbench-" + device.uuid + ".lock";
  // Linux rejects O_CREAT without O_EXCL on another user's file in /tmp.
  if (const Fd created_file(open(path.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0644)); created_file) {
    fchmod(created_file.get(), 0644);
  }
  Fd file(check_syscall(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                        path.c_str()));
  while (flock(file.get(), operation | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) check_syscall(-1, path.c_str());
    emit_progress("waiting while another kbench times on this GPU");
    throw_if_interrupted();
    std::this_thread::sleep_for(kRetryInterval);
  }
  return file;
}

}  // namespace

Fd acquire_timing_lock(const DeviceInfo& device) { return acquire_gpu_lock(device, LOCK_EX); }

void wait_for_timing_lock(const DeviceInfo& device) { acquire_gpu_lock(device, LOCK_SH); }

}  // namespace kbench
