#!/usr/bin/env python3
"""Measures each command on a small input, a typical input, and ten times the typical input."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from cases import ROOT, make_parser, measure_command, warm_up
from gate import make_repository
from leaderboard import write_reports

KERNEL_SOURCE = (ROOT / "kernels/softmax/naive.cu").read_text()


def write_unique_files(file_count: int, directory: Path) -> list[str]:
    """Each file contains its path, so that none is in the build cache."""
    directory.mkdir(parents=True)
    paths = [directory / f"kernel_{i}.cu" for i in range(file_count)]
    for path in paths:
        path.write_text(f"{KERNEL_SOURCE}// {path}\n")
    return [str(path) for path in paths]


def prepare_run(file_count: int, directory: Path) -> list[str]:
    return ["softmax", *write_unique_files(file_count, directory)]


def prepare_batch(file_count: int, directory: Path) -> list[str]:
    write_unique_files(file_count, directory / "softmax")
    return ["batch", "."]


def prepare_gate(case_count: int, directory: Path) -> list[str]:
    make_repository(directory, [10 + i for i in range(case_count)])
    return ["run", "suite.json", "kernel.cu", "--against", "HEAD"]


def prepare_compare(result_count: int, directory: Path) -> list[str]:
    write_reports(directory, result_count, 1)
    return ["compare", "0.json", "0.json"]


def prepare_leaderboard(result_count: int, directory: Path) -> list[str]:
    write_reports(directory, result_count, 1)
    return ["leaderboard", "0.json", "--out", "leaderboard.html"]


def make_size_preparer(command: str) -> Callable[[int, Path], list[str]]:
    return lambda size, _directory: command.replace("N", str(size)).split()


SCALED_COMMANDS = [
    ("`softmax`", "elements", (1000, 10**6, 10**7), make_size_preparer("softmax --n N")),
    (
        "`layernorm`",
        "rows of 4096",
        (8, 8192, 81920),
        make_size_preparer("layernorm --rows N --cols 4096"),
    ),
    (
        "`gemm`",
        "rows of 2048²",
        (8, 2048, 20480),
        make_size_preparer("gemm --m N --k 2048 --n 2048"),
    ),
    ("`softmax FILE…`", "new files", (1, 3, 30), prepare_run),
    ("`run --against`", "cases", (1, 2, 20), prepare_gate),
    ("`batch`", "new files", (1, 4, 40), prepare_batch),
    ("`compare`", "results", (4, 1000, 10000), prepare_compare),
    ("`leaderboard`", "results", (4, 1000, 10000), prepare_leaderboard),
]
FIXED_COMMANDS = [
    "--help",
    "list",
    "list gemm",
    "new softmax new.cu",
    "new --problem relu",
    "doctor",
    "all",
]


def main() -> None:
    make_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as work_directory:
        warm_up("all", Path(work_directory))
        print("| Command | Sizes | Small, s | Typical, s | 10 × typical, s |")
        print("|---|---|--:|--:|--:|")
        for row_index, (label, unit, sizes, prepare) in enumerate(SCALED_COMMANDS):
            cells = [label, f"{', '.join(map(str, sizes))} {unit}"]
            for size in sizes:
                directory = Path(work_directory) / f"{row_index}-{size}"
                arguments = prepare(size, directory)
                directory.mkdir(exist_ok=True)
                cells.append(f"{measure_command(arguments, directory).wall_s:.2f}")
            print(f"| {' | '.join(cells)} |", flush=True)
        print("\n| Command | Seconds |\n|---|--:|")
        for command in FIXED_COMMANDS:
            wall_s = measure_command(command.split(), Path(work_directory)).wall_s
            print(f"| `{command}` | {wall_s:.2f} |", flush=True)


if __name__ == "__main__":
    main()
