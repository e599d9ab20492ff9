#include "sandbox/seccomp.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstddef>
#include <cstdint>

#include "util/fd.hpp"

namespace kbench {
namespace {

#ifdef __x86_64__
constexpr unsigned kAuditArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr unsigned kAuditArchitecture = AUDIT_ARCH_AARCH64;
#endif
// The system call numbers of the x32 ABI start here.
constexpr unsigned kFirstX32Call = 0x40000000;
constexpr unsigned kFchmodat2 = 452;

using BpfProgram = std::vector<sock_filter>;

void emit_load(BpfProgram& program, unsigned offset) {
  program.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
}

void emit_return(BpfProgram& program, unsigned action) {
  program.push_back(BPF_STMT(BPF_RET | BPF_K, action));
}

void emit_return_if(BpfProgram& program, unsigned short condition, unsigned value,
                    unsigned action) {
  program.push_back(BPF_JUMP(BPF_JMP | condition | BPF_K, value, 0, 1));
  emit_return(program, action);
}

void emit_return_unless(BpfProgram& program, unsigned value, unsigned action) {
  program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0));
  emit_return(program, action);
}

// A process that sends SIGKILL to the confined program is killed by SIGSYS instead, so that the
// judge can attribute a SIGKILL to the machine. `target` is the first argument of `call`.
void trap_sigkill(BpfProgram& program, unsigned call, unsigned signal_index, int target) {
  BpfProgram rule;
  emit_load(rule, offsetof(seccomp_data, args));
  rule.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(target), 0, 3));
  emit_load(rule, offsetof(seccomp_data, args) + signal_index * sizeof(std::uint64_t));
  emit_return_if(rule, BPF_JEQ, SIGKILL, SECCOMP_RET_KILL_PROCESS);
  emit_load(rule, offsetof(seccomp_data, nr));
  program.push_back(
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, static_cast<std::uint8_t>(rule.size())));
  program.insert(program.end(), rule.begin(), rule.end());
}

}  // namespace

void restrict_system_calls(const Policy& policy) {
  if (prctl(PR_GET_SECCOMP) < 0) return;  // describe_containment() reports this.
  std::vector<unsigned> denied_calls{SYS_io_uring_setup, SYS_keyctl,   SYS_add_key,
                                     SYS_request_key,    SYS_setxattr, SYS_lsetxattr,
                                     SYS_fsetxattr};
  // connect() is denied because a Unix socket could reach a daemon, such as Docker's.
  if (!policy.allows_nvidia_tools) {
    denied_calls.insert(denied_calls.end(), {SYS_connect, SYS_ptrace, SYS_process_vm_readv,
                                             SYS_process_vm_writev, SYS_pidfd_getfd});
  }
  // These calls succeed without effect, so children stay in the process group that the judge stops
  // and kills, and files outside the scratch directory keep their modes.
  std::vector<unsigned> ignored_calls{SYS_setsid, SYS_setpgid, SYS_fchmod, SYS_fchmodat,
                                      kFchmodat2};
#ifdef SYS_chmod
  ignored_calls.push_back(SYS_chmod);
#endif

  BpfProgram program;
  emit_load(program, offsetof(seccomp_data, arch));
  emit_return_unless(program, kAuditArchitecture, SECCOMP_RET_KILL_PROCESS);
  emit_load(program, offsetof(seccomp_data, nr));
  emit_return_if(program, BPF_JGE, kFirstX32Call, SECCOMP_RET_KILL_PROCESS);
  for (const unsigned call : denied_calls)
    emit_return_if(program, BPF_JEQ, call, SECCOMP_RET_ERRNO | EACCES);
  for (const unsigned call : ignored_calls)
    emit_return_if(program, BPF_JEQ, call, SECCOMP_RET_ERRNO);
  for (const int target : {getpid(), -getpid(), 0}) trap_sigkill(program, SYS_kill, 1, target);
  trap_sigkill(program, SYS_tgkill, 2, getpid());
  emit_return_unless(program, SYS_socket, SECCOMP_RET_ALLOW);
  emit_load(program, offsetof(seccomp_data, args));
  emit_return_unless(program, AF_UNIX, SECCOMP_RET_ERRNO | EACCES);
  emit_return(program, SECCOMP_RET_ALLOW);

  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  // Without SPEC_ALLOW, some kernels turn on mitigations that slow CPU variants. gVisor rejects it.
  if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) != 0) {
    check_syscall(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter), "seccomp");
  }
}

}  // namespace kbench
