#!/usr/bin/env python3
"""Measures Python variants: the time to a verdict, and the adapter's effect on a kernel's time."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from cases import (
    KBENCH,
    add_output_directory_argument,
    make_parser,
    read_naive_softmax,
    run_kbench,
    warm_up,
)
from harness import print_comparison

TRITON_SOURCE = """import triton
import triton.language as tl

@triton.jit
def add(a, b, c, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    tl.store(c + offsets, tl.load(a + offsets, mask) + tl.load(b + offsets, mask), mask)

def solve(a, b, c, n):
    add[(triton.cdiv(n, 1024),)](a, b, c, n, 1024)
"""

EXTENSION_SOURCE = """import time
import torch
from torch.utils.cpp_extension import load_inline

start = time.monotonic()
extension = load_inline("mine", "at::Tensor run(at::Tensor x);", {source!r}, functions=["run"])
print("built in", time.monotonic() - start)

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return extension.run(x)
"""

WRAPPER_SOURCE = """at::Tensor run(at::Tensor x) {
  at::Tensor y = at::empty_like(x);
  solve(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}
"""


def measure_verdict_latency(label: str, command: str, work_directory: Path) -> None:
    start = time.monotonic()
    process = subprocess.run(
        [KBENCH, *command.split()], cwd=work_directory, capture_output=True, text=True, check=True
    )
    seconds = time.monotonic() - start
    build_s = sum(float(suffix.split()[0]) for suffix in process.stderr.split("built in")[1:])
    print(f"| {label} | `kbench {command}` | {seconds:.1f} | {build_s:.1f} |")


def main() -> None:
    parser = make_parser(__doc__)
    add_output_directory_argument(parser)
    output_directory = parser.parse_args().output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory_name:
        work_directory = Path(directory_name)
        os.environ["KBENCH_CACHE"] = str(work_directory / "cache")
        kernel = read_naive_softmax()
        (work_directory / "add.py").write_text(TRITON_SOURCE)
        (work_directory / "plain.cu").write_text(kernel)
        (work_directory / "model.py").write_text(
            EXTENSION_SOURCE.format(source=kernel + WRAPPER_SOURCE)
        )

        warm_up("vector_add --n 1e6", work_directory)
        warm_up("softmax", work_directory)
        print("| File | Command | Seconds | Of which `load_inline` |\n|---|---|--:|--:|")
        measure_verdict_latency("Triton, new", "vector_add --n 1e6 add.py", work_directory)
        measure_verdict_latency("Extension, new", "softmax model.py", work_directory)
        measure_verdict_latency("Extension, already compiled", "softmax model.py", work_directory)

        files = [str(work_directory / "plain.cu"), str(work_directory / "model.py")]
        cuda_result, python_result = run_kbench(
            ["softmax", "--variant", "none", *files], output_directory / "adapter.json"
        )
        print("\n| Kernel | `solve`, µs | `ModelNew`, µs | Difference, µs | |")
        print("|---|--:|--:|--:|--:|")
        print_comparison("the naive softmax", cuda_result["time_us"], python_result["time_us"])


if __name__ == "__main__":
    main()
