#include "build/toolchain.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>
#include <climits>

#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "util/paths.hpp"

namespace kbench {
namespace {

constexpr int kMinGccVersion = 12;
constexpr double kProbeTimeoutS = 30;
constexpr const char* kDefaultCudaRoot = "/usr/local/cuda";
#ifdef __x86_64__
constexpr const char* kCudaTarget = "targets/x86_64-linux";
constexpr const char* kMultiarchDirectory = "/usr/lib/x86_64-linux-gnu";
#else
constexpr const char* kCudaTarget = "targets/sbsa-linux";
constexpr const char* kMultiarchDirectory = "/usr/lib/aarch64-linux-gnu";
#endif

// Returns the first of `directories` that contains `name`, or an empty path.
fs::path find_containing_directory(const Paths& directories, const fs::path& name) {
  const auto it = std::ranges::find_if(directories, [&](const fs::path& directory) {
    return access((directory / name).c_str(), F_OK) == 0;
  });
  return it == directories.end() ? fs::path() : *it;
}

// Resolves `name` as a shell does. Returns an empty path if there is no such program.
fs::path find_program(const std::string& name) {
  const fs::path path = name.contains('/')
                            ? fs::absolute(name)
                            : find_containing_directory(get_search_path("PATH"), name) / name;
  return path.is_absolute() && access(path.c_str(), X_OK) == 0 ? path : fs::path();
}

// GCC prints "install: PREFIX/lib/gcc/TARGET/VERSION/", also when it is run through a wrapper
// script. Other compilers print no such line.
std::optional<HostCompiler> probe_compiler(const std::string& name) {
  constexpr std::string_view kLabel = "install: ";
  const fs::path program = find_program(name);
  if (program.empty()) return {};
  const Command command{.argv = {program, "-print-search-dirs"},
                        .environment_overrides = {{"LC_ALL", "C"}}};
  std::string output;
  try {
    output = run_process(command, kProbeTimeoutS).output;
  } catch (const MachineError&) {
    return {};  // `program` cannot be executed.
  }
  if (!output.starts_with(kLabel)) return {};
  const fs::path version_directory = fs::canonical(split(output, "\n")[0].substr(kLabel.size()));
  const fs::path prefix = (version_directory / "../../../..").lexically_normal();
  HostCompiler compiler{program, std::stoi(version_directory.filename()), {program}};
  // The whole prefix is not readable, because it may be the user's home directory.
  for (const fs::path& child : Paths{"bin", "lib", "lib64", "libexec", "include",
                                     version_directory.parent_path().filename()}) {
    compiler.directories.push_back(prefix / child);
  }
  return compiler;
}

std::optional<HostCompiler> find_compiler(std::initializer_list<const char*> variable_names,
                                          int max_version) {
  Strings names;
  // A value such as "ccache g++ -pipe" has the compiler as one of its tokens.
  for (const char* name : variable_names) {
    boost::push_back(names, split_arguments(get_environment_variable(name)));
  }
  boost::push_back(names, Strings{"g++-16", "g++", "g++-15", "g++-14", "g++-13", "g++-12"});
  for (const std::string& name : names) {
    std::optional<HostCompiler> compiler = probe_compiler(name);
    if (compiler && compiler->major_version >= kMinGccVersion &&
        compiler->major_version <= max_version) {
      return compiler;
    }
  }
  return {};
}

std::optional<CudaToolkit> probe_cuda_toolkit(const fs::path& root) {
  const fs::path library_directory = find_containing_directory(
      {root / "lib64", root / kCudaTarget / "lib", root / "lib"}, "libcudart.so.13");
  const fs::path header = "include/crt/host_config.h";
  const fs::path target = find_containing_directory({root, root / kCudaTarget}, header);
  if (library_directory.empty() || target.empty() || !fs::exists(root / "bin/nvcc")) return {};
  // The header rejects newer compilers under "#if __GNUC__ > 15".
  constexpr std::string_view kCondition = "#if __GNUC__ > ";
  const std::string text = read_file(target / header);
  const std::size_t offset = text.find(kCondition);
  return CudaToolkit{
      root, library_directory,
      offset == std::string::npos ? INT_MAX : std::stoi(text.substr(offset + kCondition.size()))};
}

std::optional<CudaToolkit> search_cuda_toolkits() {
  std::error_code error;
  const fs::path nvcc = fs::canonical(find_program("nvcc"), error);
  for (const fs::path& root :
       Paths{get_environment_variable("CUDA_HOME"), get_environment_variable("CUDA_PATH"),
             nvcc.parent_path().parent_path(), kDefaultCudaRoot, "/usr/local/cuda-13"}) {
    if (root.empty()) continue;
    // Prebuilt modules name their library directory, so the usual spelling must stay the same.
    const bool is_default = fs::equivalent(root, kDefaultCudaRoot, error);
    if (auto toolkit = probe_cuda_toolkit(is_default ? kDefaultCudaRoot : fs::absolute(root))) {
      return toolkit;
    }
  }
  return {};
}

const std::optional<HostCompiler>& find_host_compiler() {
  static const std::optional<HostCompiler> compiler = find_compiler({"CXX"}, INT_MAX);
  return compiler;
}

}  // namespace

const HostCompiler& get_host_compiler() {
  if (const auto& compiler = find_host_compiler()) return *compiler;
  throw MachineError("no g++ of version {} or later is on PATH; install one, or set CXX to one",
                     kMinGccVersion);
}

const std::optional<HostCompiler>& find_nvcc_host_compiler() {
  static const std::optional<HostCompiler> compiler =
      find_cuda_toolkit()
          ? find_compiler({"CUDAHOSTCXX", "NVCC_CCBIN", "CXX"}, get_cuda_toolkit().max_gcc_version)
          : std::nullopt;
  return compiler;
}

const HostCompiler& get_nvcc_host_compiler() {
  if (const auto& compiler = find_nvcc_host_compiler()) return *compiler;
  throw MachineError(
      "nvcc needs a g++ of version {} to {}, and none is on PATH; install one, or set CUDAHOSTCXX "
      "to one",
      kMinGccVersion, get_cuda_toolkit().max_gcc_version);
}

const std::optional<CudaToolkit>& find_cuda_toolkit() {
  static const std::optional<CudaToolkit> toolkit = search_cuda_toolkits();
  return toolkit;
}

const CudaToolkit& get_cuda_toolkit() {
  if (const auto& toolkit = find_cuda_toolkit()) return *toolkit;
  throw MachineError(
      "CUDA Toolkit 13 was not found through CUDA_HOME, PATH or {}; install it from "
      "https://developer.nvidia.com/cuda-downloads, or set CUDA_HOME to its directory",
      kDefaultCudaRoot);
}

fs::path get_cuda_program(const std::string& name) {
  fs::path path = get_cuda_toolkit().root / "bin" / name;
  if (!fs::exists(path)) {
    throw MachineError("{} is missing: install it from the CUDA Toolkit", path.string());
  }
  return path;
}

bool has_library(const std::string& name) {
  Paths directories{kMultiarchDirectory, "/usr/local/lib", "/usr/lib64", "/usr/lib"};
  boost::push_back(directories, get_search_path("LIBRARY_PATH"));
  if (const auto& toolkit = find_cuda_toolkit()) {
    boost::push_back(directories,
                     Paths{toolkit->library_directory, toolkit->library_directory / "stubs"});
  }
  return !find_containing_directory(directories, "lib" + name + ".so").empty();
}

Paths list_toolchain_directories() {
  Paths directories;
  for (const auto& compiler : {find_host_compiler(), find_nvcc_host_compiler()}) {
    if (compiler) boost::push_back(directories, compiler->directories);
  }
  if (const auto& toolkit = find_cuda_toolkit()) directories.push_back(toolkit->root);
  return directories;
}

fs::path find_eigen_directory() {
  Paths directories{"/usr/local/include/eigen3", "/usr/include/eigen3"};
  for (const fs::path& directory : get_host_compiler().directories) {
    directories.push_back(directory / "eigen3");
  }
  return find_containing_directory(directories, "Eigen/Core");
}

}  // namespace kbench
