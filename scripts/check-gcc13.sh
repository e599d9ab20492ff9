#!/usr/bin/env bash
# Checks that GCC 13 accepts the host code, the tests and the CPU modules. It needs a configured
# build directory, and installs conda-forge's GCC 13 there unless g++-13 is on PATH.
set -euo pipefail
cd "$(dirname "$(dirname "$(readlink -f "$0")")")"
build=${KBENCH_BUILD:-build}
# shellcheck source=scripts/sources.sh
source scripts/sources.sh

compiler=(g++-13)
if ! command -v g++-13 >/dev/null; then
  prefix=$(readlink -f "$build")/gcc13
  compiler=("$prefix/bin/$(uname -m)-conda-linux-gnu-g++" --sysroot=/
    -idirafter "/usr/include/$(uname -m)-linux-gnu")
  [ -x "${compiler[0]}" ] || micromamba create -q -y -p "$prefix" -c conda-forge gxx=13 >/dev/null
fi
check=(xargs -r -d '\n' -n 1 -P "$(nproc)" "${compiler[@]}" -fsyntax-only)
git ls-files | concatenate_host_files "$build/check-gcc13" | "${check[@]}" "${host_flags[@]}"
git ls-files 'kernels/*.cpp' | "${check[@]}" "${kernel_flags[@]}"
