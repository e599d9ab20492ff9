#include "sandbox/landlock.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdint>

#include "util/fd.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

// These definitions are newer than the kernel headers that distributions ship.
constexpr std::uint64_t kRefer = 1U << 13;       // Landlock 2.
constexpr std::uint64_t kTruncate = 1U << 14;    // Landlock 3.
constexpr std::uint64_t kScopeSignal = 1U << 1;  // Landlock 6.
struct RulesetAttributes {
  std::uint64_t handled_access_fs, handled_access_net, scoped;
};

constexpr std::uint64_t kRead =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t kReadWrite = kRead | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;
constexpr std::uint64_t kAllAccess = 2 * kTruncate - 1;
constexpr std::uint64_t kOwnerAccess =
    kAllAccess & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);

class Ruleset {
 public:
  Ruleset(int version, Paths hidden_paths, std::uint64_t handled_access = kAllAccess)
      : handled_access_(handled_access & ~(version < 2 ? kRefer : 0) &
                        ~(version < 3 ? kTruncate : 0)),
        hidden_paths_(std::move(hidden_paths)) {
    const RulesetAttributes attributes{handled_access_, 0, version >= 6 ? kScopeSignal : 0};
    fd_ = Fd(static_cast<int>(check_syscall(
        syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0), "Landlock")));
  }

  void allow(const fs::path& path, std::uint64_t access) const {
    const Fd target(open(path.c_str(), O_PATH | O_CLOEXEC));
    if (!target) return;
    if (!fs::is_directory(path)) access &= kReadWrite & ~LANDLOCK_ACCESS_FS_READ_DIR;
    if ((access & handled_access_) == 0) return;
    const landlock_path_beneath_attr rule{access & handled_access_, target.get()};
    check_syscall(syscall(SYS_landlock_add_rule, fd_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
                  path.c_str());
  }

  // Landlock rules only grant access, so the children of a directory that contains a hidden path
  // are allowed individually.
  void allow_reading_unless_hidden(const fs::path& path) const {
    std::error_code error;
    const fs::path canonical_path = fs::canonical(path, error);
    if (error || std::ranges::contains(hidden_paths_, canonical_path)) return;
    if (std::ranges::none_of(hidden_paths_, [&](const auto& hidden_path) {
          return is_within(hidden_path, canonical_path);
        })) {
      return allow(canonical_path, kRead);
    }
    for (const auto& child : list_directory(canonical_path, OnUnreadable::skip)) {
      if (!child.is_symlink()) allow_reading_unless_hidden(child);
    }
  }

  void enforce() const {
    check_syscall(syscall(SYS_landlock_restrict_self, fd_.get(), 0), "Landlock");
  }

 private:
  std::uint64_t handled_access_;
  Paths hidden_paths_;
  Fd fd_;
};

void allow_gpu(const Ruleset& rules) {
  for (const fs::path& device : list_directory("/dev", OnUnreadable::fail)) {
    const std::string name = device.filename();
    if (name.starts_with("nvidia") || name == "dxg") rules.allow(device, kReadWrite);
  }
  // The driver names its threads by writing to /proc/self/task/*/comm.
  rules.allow("/proc/self/task", kReadWrite);
}

}  // namespace

void hide_files(const Policy& policy) {
  const int version = get_landlock_version();
  // Version 1 forbids every rename between directories, which a build needs.
  if (version < 2) return;
  const Ruleset rules(version, policy.hidden_paths, LANDLOCK_ACCESS_FS_READ_FILE | kRefer);
  rules.allow("/", kRefer);
  rules.allow_reading_unless_hidden("/");
  for (const fs::path& path : policy.readable_paths) rules.allow(path, kRead);
  rules.enforce();
}

void restrict_files(const Policy& policy) {
  const int version = get_landlock_version();
  if (version == 0) return;  // describe_containment() reports this.
  const Ruleset rules(version, policy.hidden_paths);
  for (const char* path : {"/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/etc/ld.so.cache",
                           "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime"}) {
    rules.allow_reading_unless_hidden(path);
  }
  for (const std::string& path : split(get_environment_variable("LD_LIBRARY_PATH"), ":")) {
    if (path.starts_with('/')) rules.allow_reading_unless_hidden(path);
  }
  for (const fs::path& path : policy.readable_paths) rules.allow_reading_unless_hidden(path);
  // The rest of /proc is denied, because the judge's command line may contain the seed.
  for (const char* path : {"/sys", "/proc/self", "/proc/driver", "/proc/sys", "/proc/cpuinfo",
                           "/proc/meminfo", "/proc/stat", "/proc/devices", "/proc/modules",
                           "/proc/filesystems", "/dev/urandom", "/dev/random"}) {
    rules.allow(path, kRead);
  }
  for (const char* path : {"/dev/null", "/dev/zero"}) rules.allow(path, kReadWrite);
  rules.allow(policy.scratch_directory, kOwnerAccess);
  for (const fs::path& path : policy.writable_paths) rules.allow(path, kOwnerAccess);
  for (const fs::path& path : policy.listable_directories)
    rules.allow(path, LANDLOCK_ACCESS_FS_READ_DIR);
  if (policy.allows_gpu) allow_gpu(rules);
  if (policy.allows_nvidia_tools) {
    rules.allow("/proc", kReadWrite);
    rules.allow("/dev/shm", kAllAccess);
  }
  rules.enforce();
}

}  // namespace kbench
