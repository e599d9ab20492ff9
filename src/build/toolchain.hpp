// Finds the compilers, the CUDA Toolkit and the libraries of the machine that kbench runs on.
// Each search is made once per process.
#pragma once

#include <optional>

#include "util/files.hpp"

namespace kbench {

struct HostCompiler {
  fs::path program;
  int major_version = 0;
  Paths directories;  // These contain the compiler's programs, headers and runtime libraries.
};

struct CudaToolkit {
  fs::path root;
  fs::path library_directory;
  int max_gcc_version = 0;  // The newest major version of GCC that nvcc accepts.
};

// Returns the first GCC among $CXX, g++-16, g++ and other versioned names. Throws MachineError if
// there is none.
const HostCompiler& get_host_compiler();

// Returns the first GCC that nvcc accepts among $CUDAHOSTCXX, $NVCC_CCBIN and the same names.
const std::optional<HostCompiler>& find_nvcc_host_compiler();
// Like find_nvcc_host_compiler(), but throws MachineError if there is none.
const HostCompiler& get_nvcc_host_compiler();

// Returns the first CUDA Toolkit 13 among $CUDA_HOME, $CUDA_PATH, the nvcc on PATH and
// /usr/local/cuda.
const std::optional<CudaToolkit>& find_cuda_toolkit();
// Like find_cuda_toolkit(), but throws MachineError if there is none.
const CudaToolkit& get_cuda_toolkit();

// Returns the path of the toolkit's program `name`. Throws MachineError if it is not installed.
fs::path get_cuda_program(const std::string& name);

// Returns whether the linker can resolve -l`name` for a CUDA file.
bool has_library(const std::string& name);

// Returns the directories of the installed compilers and toolkit, from which modules load their
// runtime libraries.
Paths list_toolchain_directories();

// Returns the directory that contains Eigen/Core, or an empty path.
fs::path find_eigen_directory();

}  // namespace kbench
