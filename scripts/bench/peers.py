#!/usr/bin/env python3
"""Compares each tuned kernel with library baselines, PyTorch and the hardware limit, by CUPTI."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import (
    MEMORY_BOUND_PROBLEMS,
    Case,
    add_output_directory_argument,
    list_headline_cases,
    make_parser,
    make_random_case,
    run_suite,
)

LIBRARY_BASELINES = {
    "softmax": "cub,cudnn",
    "softmax_rows": "cudnn",
    **dict.fromkeys(("softclip", "reduce_sum", "prefix_sum"), "cub"),
    **dict.fromkeys(("vector_add", "transpose", "gemm", "gemm_max_subtract_gelu"), "cublas"),
}
LARGE_INPUT_BYTES = 64 << 20
CASES_PER_RUN = 10


@dataclass
class Row:
    case: Case
    tuned: dict[str, Any]
    peers_us: dict[str, float]

    def compute_speedup(self) -> float:
        return float(min(self.peers_us.values()) / self.tuned["time_us"])

    def is_slower_than_peer(self) -> bool:
        best_peer_us = min(self.peers_us.values())
        return bool(self.tuned["time_us"] > max(1.03 * best_peer_us, best_peer_us + 0.3))

    def has_large_input(self) -> bool:
        input_fraction = {"reduce_sum": 1, "vector_add": 2 / 3}.get(self.case.problem, 1 / 2)
        return not self.tuned["flops"] and self.tuned["bytes"] * input_fraction >= LARGE_INPUT_BYTES

    def format_row(self) -> str:
        peers = ", ".join(f"{name} {time_us:.4g}" for name, time_us in self.peers_us.items())
        return (
            f"| {self.case.format_label()} | {self.tuned['time_us']:.4g} | {peers} "
            f"| {self.compute_speedup():.2f}x | {self.tuned['percent_of_limit']:.0f}% |"
        )


def measure_problem(cases: list[Case], report: Path, with_torch: bool) -> list[Row]:
    problem = cases[0].problem
    variants = f"tuned,{LIBRARY_BASELINES[problem]}" if problem in LIBRARY_BASELINES else "tuned"
    flags = ["--variant", variants, "--timer", "cupti", "--shapes", "timed"]
    if with_torch and problem != "gemm":  # PyTorch's matmul calls cuBLAS.
        flags.append("--torch")
    results = run_suite(cases, flags, report)
    rows = []
    for case in cases:
        by_variant = {result["variant"]: result for result in results if case.matches(result)}
        tuned = by_variant.pop("tuned")
        peers_us = {name: peer["time_us"] for name, peer in by_variant.items() if peer["time_us"]}
        if peers_us and tuned["time_us"]:
            rows.append(Row(case, tuned, peers_us))
    return rows


def measure_cases(cases: list[Case], output_directory: Path, with_torch: bool) -> list[Row]:
    """Splits `cases` among concurrent runs. kbench's GPU lock serializes their timing."""
    runs = {}
    for problem in dict.fromkeys(case.problem for case in cases):
        problem_cases = [case for case in cases if case.problem == problem]
        for start in range(0, len(problem_cases), CASES_PER_RUN):
            runs[output_directory / f"{problem}-{start}.json"] = problem_cases[
                start : start + CASES_PER_RUN
            ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        run_rows = pool.map(lambda report: measure_problem(runs[report], report, with_torch), runs)
    return [row for part_rows in run_rows for row in part_rows]


def print_worst_cases(rows: list[Row]) -> None:
    print("\n| Problem | Slower than a peer | Lowest speedup | Lowest % limit, 64 MiB or more |")
    print("|---|--:|--:|--:|")
    for problem in dict.fromkeys(row.case.problem for row in rows):
        problem_rows = [row for row in rows if row.case.problem == problem]
        percents = [row.tuned["percent_of_limit"] for row in problem_rows if row.has_large_input()]
        slower_count = sum(row.is_slower_than_peer() for row in problem_rows)
        print(
            f"| {problem} | {slower_count} of {len(problem_rows)} "
            f"| {min(row.compute_speedup() for row in problem_rows):.2f}x "
            f"| {f'{min(percents):.0f}%' if percents else ''} |"
        )


def main() -> None:
    parser = make_parser(__doc__)
    add_output_directory_argument(parser)
    parser.add_argument(
        "--random", type=int, metavar="N", help="use N random cases of each problem"
    )
    parser.add_argument("--problems", help="a subset of the problems, such as softmax,gemm")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--no-torch", action="store_true", help="compare with libraries only")
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)

    cases = list_headline_cases()
    if options.random:
        print(f"Random cases generated with --seed {options.seed}\n")
        rng = random.Random(options.seed)
        problems = [*MEMORY_BOUND_PROBLEMS, "softmax", "gemm"]
        cases = [make_random_case(name, rng) for name in problems for _ in range(options.random)]
    if options.problems:
        cases = [case for case in cases if case.problem in options.problems.split(",")]
    rows = measure_cases(cases, options.output_directory, not options.no_torch)

    print("| Case | tuned, µs | Peers, µs | Speedup | % limit |\n|---|--:|---|--:|--:|")
    print("\n".join(row.format_row() for row in rows))
    if options.random:
        print_worst_cases(rows)


if __name__ == "__main__":
    main()
