#include "build/steps.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "build/toolchain.hpp"
#include "configured.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// Paths and -D values go in the wrapper, because nvcc passes its command line through a shell.
std::string make_wrapper(const BuildRequest& request, const fs::path& source,
                         const Strings& exports) {
  if (source.string().find_first_of("\"\n\r") != std::string::npos) {
    throw UsageError("{}: compilers cannot include a path with a quote or a line break; rename it",
                     source.string());
  }
  std::string text = "#include <kbench/adapter.hpp>\n";
  if (!request.dtype.empty()) {
    const Type storage = get_dtype_by_name(request.dtype).storage_type;
    if (get_size_bytes(storage) == 2) text += "#include <kbench/half.hpp>\n";
    text += fmt::format("#define KBENCH_T {}\n#define KBENCH_DTYPE_{} 1\n", get_cxx_name(storage),
                        request.dtype);
  }
  for (std::string define : request.build_spec.defines) {
    text += fmt::format("#define {}\n", define.replace(define.find('='), 1, " "));
  }
  text += fmt::format("#include \"{}\"\n", source.string());
  for (const std::string& name : exports) text += fmt::format("KBENCH_EXPORT({})\n", name);
  return text;
}

bool has_flag(const BuildSpec& build_spec, const Strings& prefixes) {
  return std::ranges::any_of(build_spec.flags, [&](const std::string& flag) {
    return std::ranges::any_of(prefixes,
                               [&](const auto& prefix) { return flag.starts_with(prefix); });
  });
}

// A built-in module may be packaged for another machine, so it neither uses -march=native nor
// needs its compiler's libstdc++.
Strings get_host_flags(const BuildSpec& build_spec) {
  Strings flags{"-std=c++23", "-O3", "-fPIC", "-fopenmp", "-fvisibility=hidden", "-fno-gnu-unique"};
  if (!build_spec.is_built_in) {
    flags.emplace_back("-march=native");
    return flags;
  }
  boost::push_back(flags, Strings{"-static-libstdc++", "-Wl,--exclude-libs,ALL"});
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) flags.emplace_back("-march=x86-64-v3");
#endif
  return flags;
}

Strings make_host_command(const BuildSpec& build_spec) {
  Strings command{get_host_compiler().program};
  if (const fs::path eigen_directory = find_eigen_directory(); !eigen_directory.empty()) {
    boost::push_back(command, Strings{"-isystem", eigen_directory});
  }
  boost::push_back(command, get_host_flags(build_spec));
  boost::push_back(command, build_spec.flags);
  return command;
}

std::string format_gencode_flag(const std::string& target) {
  return fmt::format("-gencode=arch=compute_{0},code=sm_{0}", target);
}

// Returns the user's flags with -arch=native expanded, because nvcc cannot query the GPU from
// inside the sandbox. As in nvcc, the last -arch flag applies, and "native" means machine code
// without PTX for each base architecture: sm_90, not sm_90a.
Strings expand_native_architecture(const BuildRequest& request) {
  const Strings& flags = request.build_spec.flags;
  Strings expanded_flags;
  std::string arch_value;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string name = flags[i].substr(0, flags[i].find('='));
    if (name != "-arch" && name != "--gpu-architecture") {
      expanded_flags.push_back(flags[i]);
    } else if (name != flags[i]) {
      arch_value = flags[i].substr(name.size() + 1);
    } else {
      arch_value = ++i < flags.size() ? flags[i] : "";
    }
  }
  if (arch_value != "native") return flags;
  for (const std::string& architecture : request.architectures) {
    expanded_flags.push_back(format_gencode_flag(architecture));
  }
  return expanded_flags;
}

Strings make_nvcc_command(const BuildRequest& request) {
  Strings command{get_cuda_program("nvcc"), "-ccbin", get_nvcc_host_compiler().program};
  boost::push_back(command, split(configured::kNvccFlags, ";"));
  if (!has_flag(request.build_spec, {"-arch", "-gencode", "--gpu-a", "--generate-code"})) {
    for (const std::string& architecture : request.architectures) {
      // From Hopper on, the "a" target adds architecture-specific instructions, such as wgmma.
      const char* suffix = std::stoi(architecture) >= 90 ? "a" : "";
      command.push_back(format_gencode_flag(architecture + suffix));
    }
  }
  boost::push_back(command, expand_native_architecture(request));
  return command;
}

Strings make_link_arguments(const BuildRequest& request) {
  Strings arguments{"-shared", "-o", "module.so"};
  const auto add_linker_options = [&](const Strings& options) {
    for (const std::string& option : options) {
      boost::push_back(arguments, Strings{"-Xlinker", option});
    }
  };
  add_linker_options({"-z", "defs", "--as-needed", "--dependency-file=link.d"});
  // DT_RPATH, unlike DT_RUNPATH, takes precedence over LD_LIBRARY_PATH, so the module loads the
  // libraries that it was linked to.
  add_linker_options({"--disable-new-dtags"});
  Paths directories = request.build_spec.library_directories;
  Strings libraries = request.build_spec.libraries;
  if (!request.architectures.empty()) {
    directories.push_back(get_cuda_toolkit().library_directory);
    std::ranges::copy_if(
        Strings{"cublas", "cublasLt", "cudnn", "curand", "cufft", "cusparse", "cuda"},
        std::back_inserter(libraries), has_library);
    if (!has_flag(request.build_spec, {"-rdc", "--relocatable-device-code"})) {
      arguments.emplace_back("--no-device-link");  // Saves a quarter of a second.
    }
  }
  for (const fs::path& directory : directories) {
    arguments.push_back("-L" + directory.string());
    add_linker_options({"-rpath", directory});
  }
  for (const std::string& library : libraries) arguments.push_back("-l" + library);
  return arguments;
}

}  // namespace

BuildSteps plan_build(const BuildRequest& request) {
  const bool is_cuda = !request.architectures.empty();
  const fs::path kernels_directory = get_data_directory() / "kernels";
  const Strings compiler =
      is_cuda ? make_nvcc_command(request) : make_host_command(request.build_spec);

  BuildSteps steps;
  steps.toolchain_directories =
      (is_cuda ? get_nvcc_host_compiler() : get_host_compiler()).directories;
  steps.toolchain_directories.push_back(is_cuda ? get_cuda_toolkit().root : find_eigen_directory());
  Strings link_command = compiler;
  for (const fs::path& source : request.build_spec.sources) {
    const std::string unit = fmt::format("kbench_unit{}", steps.files.size());
    const std::string file = unit + (is_cuda ? ".cu" : ".cpp");
    steps.files[file] =
        make_wrapper(request, source, steps.files.empty() ? request.exports : Strings{});
    Strings& compile_command = steps.commands.emplace_back(compiler);
    for (const fs::path& directory : request.build_spec.include_directories) {
      boost::push_back(compile_command, Strings{"-I", directory});
    }
    const char* warning_flag = !request.warnings_are_errors ? "-w"
                               : is_cuda                    ? "--Werror=all-warnings"
                                                            : "-Werror";
    boost::push_back(compile_command,
                     Strings{"-I", kernels_directory / "include", "-I", kernels_directory,
                             warning_flag, "-MD", "-MF", unit + ".d", "-c", file});
    link_command.push_back(unit + ".o");
  }
  boost::push_back(link_command, make_link_arguments(request));
  steps.commands.push_back(link_command);
  return steps;
}

fs::path get_prebuilt_directory(const BuildRequest& request, const std::string& architecture) {
  const fs::path source = request.build_spec.sources[0].lexically_relative(get_data_directory());
  Strings key = architecture.empty() ? get_host_flags(request.build_spec)
                                     : Strings{architecture, configured::kNvccFlags,
                                               get_cuda_toolkit().library_directory};
  key.push_back(make_wrapper(request, source, request.exports));
  boost::push_back(key, request.build_spec.flags);
  return get_library_directory() / "modules" / hash_text(join(key, "\n"));
}

}  // namespace kbench
