# shellcheck shell=bash
# Lists the host C++ files for tools that parse them outside the build. Needs $build.

kernel_flags=(-std=c++23 -fopenmp -DKBENCH_T=float -Ikernels -Ikernels/include
  -isystem /usr/include/eigen3)
# shellcheck disable=SC2034,SC2154
host_flags=("${kernel_flags[@]}" -Wall -Wextra -Wno-missing-field-initializers -Isrc -Itests
  "-I$build/src" '-DKBENCH_CHECKOUT=""' -isystem "${CUDA_HOME:-/usr/local/cuda}/include")

# Concatenates the host files among the paths on standard input into a few translation units below
# the directory $1, and prints the units' paths, the largest first. Parsing the library headers once
# for each file would take several times as long.
concatenate_host_files() {
  rm -rf "$1" && mkdir -p "$1"
  local file unit
  while read -r file; do
    case $file in
      src/*main.cpp | src/*/no_cuda*.cpp) unit=$(basename "$(dirname "$file")")-main ;;
      src/*.cpp) unit=$(basename "$(dirname "$file")") ;;
      tests/support/*.cpp | tests/[a-i]*_test.cpp) unit=tests-1 ;;
      tests/*_test.cpp) unit=tests-2 ;;
      *) continue ;;
    esac
    { echo "#line 1 \"$file\"" && cat "$file"; } >>"$1/$unit.cpp"
  done
  find "$1" -type f -exec ls -S {} +
}
