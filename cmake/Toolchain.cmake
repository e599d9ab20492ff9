# Finds CUDA for the device code of kbench itself. Modules are compiled by kbench, which looks for
# its compilers when it runs.

# CUDA 13.0 supports up to C++20.
# With the shared runtime, a worker can observe a variant's CUDA errors and allocations.
set(KBENCH_NVCC_FLAGS -std=c++20 -O3 -lineinfo --extended-lambda --expt-relaxed-constexpr
    -cudart=shared -Xcompiler=-fPIC,-fopenmp,-fvisibility=hidden,-fno-gnu-unique)

# kbench may be installed on another machine, so it does not use -march=native.
file(STRINGS /proc/cpuinfo has_avx2 REGEX "^flags.* avx2 " LIMIT_COUNT 1)
if(has_avx2)
  set(KBENCH_CPU_FLAGS -march=x86-64-v3 CACHE STRING "The instructions that the CPU device may use")
endif()

if(KBENCH_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(NOT CUDAToolkit_FOUND)
  message(STATUS "CUDA Toolkit 13 is not in use, so only CPU variants will run. "
                 "Get it from https://developer.nvidia.com/cuda-downloads")
  return()
endif()

file(REAL_PATH "${CUDAToolkit_BIN_DIR}/.." KBENCH_CUDA_ROOT)

# Each toolkit rejects GCC versions that are newer than itself: 13.0 supports up to GCC 15.
function(validate_nvcc_host_compiler result_variable compiler)
  execute_process(COMMAND "${KBENCH_CUDA_ROOT}/bin/nvcc" -ccbin "${compiler}" -E -x cu /dev/null
                  RESULT_VARIABLE exit_status OUTPUT_QUIET ERROR_QUIET)
  if(exit_status)
    set(${result_variable} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KBENCH_NVCC_HOST VALIDATOR validate_nvcc_host_compiler
             DOC "The C++ compiler that nvcc runs"
             NAMES $ENV{CUDAHOSTCXX} "${CMAKE_CXX_COMPILER}" g++-15 g++-14 g++-13 g++-12 g++)
if(NOT KBENCH_NVCC_HOST)
  message(FATAL_ERROR "The nvcc of CUDA ${CUDAToolkit_VERSION} accepts no g++ that is on PATH. "
          "Install one of g++-12 to g++-15, or set -DKBENCH_NVCC_HOST=PATH.")
endif()

set(KBENCH_GPUS "" CACHE STRING
    "Compute capabilities to build for, as 80;90. Default: this machine's GPUs, or else 80;90")
set(gpus ${KBENCH_GPUS})
if(NOT gpus)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE exit_status ERROR_QUIET)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" gpus "${capabilities}")
  if(exit_status OR NOT gpus)
    set(gpus 80 90)
  endif()
endif()
list(REMOVE_DUPLICATES gpus)
list(SORT gpus COMPARE NATURAL)
set(KBENCH_ARCHITECTURES ${gpus})
list(GET gpus 0 min_capability)
if(min_capability LESS 80)
  message(FATAL_ERROR "kbench needs a GPU of compute capability 8.0 or later. Set the target GPUs, "
                      "as in -DKBENCH_GPUS=80, or disable CUDA with -DKBENCH_CUDA=OFF.")
endif()
foreach(gpu IN LISTS gpus)
  list(APPEND KBENCH_GENCODE "-gencode=arch=compute_${gpu},code=sm_${gpu}")
endforeach()
# The driver compiles this PTX for any other GPU that kbench supports.
list(APPEND KBENCH_GENCODE "-gencode=arch=compute_80,code=compute_80")

if(DEFINED ENV{CI})
  set(KBENCH_NVCC_WARNINGS --Werror all-warnings)
endif()
set(KBENCH_NVCC "${KBENCH_CUDA_ROOT}/bin/nvcc" -ccbin "${KBENCH_NVCC_HOST}"
    ${KBENCH_NVCC_FLAGS} ${KBENCH_GENCODE} ${KBENCH_NVCC_WARNINGS})
