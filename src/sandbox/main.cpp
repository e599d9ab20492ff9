// kbench-sandbox applies the policy in its arguments to itself, then executes the command that
// follows them.
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "sandbox/landlock.hpp"
#include "sandbox/process.hpp"
#include "sandbox/seccomp.hpp"

namespace kbench {
namespace {

constexpr rlim_t kMaxFileBytes = rlim_t{1} << 30;

void set_resource_limit(int resource, rlim_t value) {
  const rlimit limits{value, value};
  setrlimit(resource, &limits);  // This fails only if the hard limit is already lower.
}

// Root retains CAP_DAC_OVERRIDE, so that it can access its sources and cache regardless of their
// permission bits. Nsight Compute needs CAP_SYS_ADMIN to read the GPU's performance counters.
void drop_capabilities(const Policy& policy) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> capabilities{};
  check_syscall(syscall(SYS_capget, &header, capabilities.data()), "capget");
  const unsigned retained_mask =
      1U << CAP_DAC_OVERRIDE | (policy.allows_nvidia_tools ? 1U << CAP_SYS_ADMIN : 0);
  capabilities = {
      {{capabilities[0].effective & retained_mask, capabilities[0].permitted & retained_mask, 0},
       {}}};
  check_syscall(syscall(SYS_capset, &header, capabilities.data()), "capset");
}

void exec_in_sandbox(const Strings& arguments) {
  auto [policy, command] = parse_sandbox_arguments(arguments);
  check_syscall(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  check_syscall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  fs::current_path(policy.scratch_directory);
  if (policy.only_hides_files) {
    hide_files(policy);
  } else {
    std::ofstream("/proc/self/oom_score_adj") << 1000;  // The OOM killer selects it first.
    set_resource_limit(RLIMIT_CORE, 0);
    set_resource_limit(RLIMIT_FSIZE, kMaxFileBytes);
    drop_capabilities(policy);
    restrict_files(policy);
    restrict_system_calls(policy);
  }
  check_syscall(execvp(command.at(0).c_str(), to_c_strings(command).data()), command[0].c_str());
}

}  // namespace
}  // namespace kbench

int main(int argc, char** argv) {
  try {
    kbench::exec_in_sandbox({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kbench-sandbox: %s\n", error.what());
  }
  return kbench::kExecFailedStatus;
}
