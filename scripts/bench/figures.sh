#!/usr/bin/env bash
# Runs the benchmarks that docs/figures.md names, and prints their tables. It needs a GPU and PyTorch.
set -euo pipefail
output_directory=${1:?usage: scripts/bench/figures.sh OUTPUT_DIRECTORY}
script_directory=$(dirname "$(readlink -f "$0")")
run_benchmark() { printf '\n## %s\n\n' "$*" && "$script_directory/$1" "${@:2}"; }

run_benchmark harness.py "$output_directory/harness"
run_benchmark commands.py
run_benchmark adapter.py "$output_directory/adapter"
run_benchmark peers.py "$output_directory/peers"
run_benchmark peers.py "$output_directory/random" --random 30
run_benchmark gate.py "$output_directory/gate"
run_benchmark batch.py
run_benchmark batch.py --scaling
