#include "runtime/environment.hpp"

#include <sys/utsname.h>

#include "configured.hpp"
#include "sandbox/git.hpp"
#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/regex.hpp"
#include "util/resources.hpp"

namespace kbench {
namespace {

constexpr double kGitTimeoutS = 2;

// Returns the commit of the current directory, or "" outside a repository or without git. It avoids
// `git describe --dirty`, which would rewrite the index.
std::string get_git_commit() {
  const auto status = run_git(
      ".", {"--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"}, kGitTimeoutS);
  if (!status) return "";
  const auto groups = search_regex(status->output, "# branch.oid ([0-9a-f]+)");
  if (!groups) return "";
  return groups->at(1) + (search_regex(status->output, "\n[12u] ") ? "-dirty" : "");
}

}  // namespace

DeviceSelection select_device(const std::string& device_name) {
  if (device_name == "cpu") return {open_cpu_device(), "--device cpu was given"};
  if (!search_regex(device_name, "^(auto|cuda(:[0-9]{1,5})?)$")) {
    throw UsageError("--device: '{}' is not cpu, cuda or cuda:N", device_name);
  }
  const std::size_t colon = device_name.find(':');
  try {
    return {
        open_cuda_device(colon == std::string::npos ? 0 : std::stoi(device_name.substr(colon + 1))),
        ""};
  } catch (const MachineError& error) {
    if (device_name != "auto")
      throw MachineError("--device {}: no such GPU ({})", device_name, error.what());
    return {open_cpu_device(), fmt::format("no GPU ({})", error.what())};
  }
}

void require_supported_device(const DeviceInfo& device) {
  if (device.is_gpu() && std::stoi(device.architecture) < 80) {
    throw MachineError("{} is sm_{}, and kbench needs sm_80 or later; use --device cpu",
                       device.name, device.architecture);
  }
  if (device.allows_multiple_processes) return;
  throw MachineError(
      "{} is not in the DEFAULT compute mode, so the judge and its workers cannot each create a "
      "context on it. Ask its administrator for `nvidia-smi -c DEFAULT`, or use --device cpu",
      device.name);
}

Labels describe_environment(Device& device) {
  utsname system{};
  uname(&system);
  Labels environment{
      {"device", device.get_info().name},
      {"cpu", open_cpu_device()->get_info().name},
      {"cpu_threads", std::to_string(get_cpu_count())},
      {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
      {"kbench", configured::kVersion},
      {"containment", describe_containment()},
      {"git_commit", get_git_commit()}};
  if (device.get_info().is_gpu())
    environment["architecture"] = "sm_" + device.get_info().architecture;
  for (const auto& [name, version] : device.get_versions()) environment[name] = version;
  return environment;
}

}  // namespace kbench
