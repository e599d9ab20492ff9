"""The benchmarks' cases, and the helpers that run kbench and read its results."""

import argparse
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
KBENCH = shutil.which("kbench") or str(ROOT / "scripts/kbench")
MEMORY_BOUND_PROBLEMS = [
    "softmax_rows",
    "layernorm",
    "softclip",
    "vector_add",
    "reduce_sum",
    "prefix_sum",
    "transpose",
]


@dataclass
class Case:
    problem: str
    params: dict[str, int | str]

    def format_label(self) -> str:
        return " ".join([self.problem, *(f"{name}={value}" for name, value in self.params.items())])

    def matches(self, result: dict[str, Any]) -> bool:
        expected_params = {"dtype": "f32", **self.params}
        return bool(
            result["problem"] == self.problem
            and expected_params.items() <= result["params"].items()
        )


def list_headline_cases() -> list[Case]:
    """Returns the cases whose times are published in docs/figures.md."""
    cases = [Case("softmax", {"n": n}) for n in (10**3, 10**4, 10**5, 10**6, 10**7, 2**26, 10**9)]
    for rows, cols in ((262144, 128), (8192, 4096), (2048, 16384), (1024, 50257), (256, 262144)):
        cases += [Case(name, {"rows": rows, "cols": cols}) for name in MEMORY_BOUND_PROBLEMS[:2]]
    cases.append(Case("softclip", {"n": 2**24}))
    cases += [Case(name, {"n": 2**26}) for name in ("vector_add", "reduce_sum", "prefix_sum")]
    cases.append(Case("transpose", {"rows": 8192, "cols": 8192}))
    for m, k, n in ((2048, 2048, 2048), (2049, 2051, 2053), (4096, 4096, 4096), (8192, 8192, 8192)):
        cases.append(Case("gemm", {"m": m, "k": k, "n": n}))
    cases += [
        Case("gemm", {"m": 4096, "k": 4096, "n": 4096, "dtype": dtype}) for dtype in ("f16", "bf16")
    ]
    for m, k, n in ((128, 4096, 4096), (1024, 1024, 1024)):
        cases.append(Case("gemm", {"m": m, "k": k, "n": n, "dtype": "bf16"}))
    for m, k, n in ((128, 512, 1024), (1024, 8192, 8192)):
        sizes: dict[str, int | str] = {"batch": m, "in_features": k, "out_features": n}
        cases.append(Case("gemm_max_subtract_gelu", sizes))
    return cases


def make_random_case(problem: str, rng: random.Random) -> Case:
    """Sizes are log-uniform. In half of the cases they are multiples of 8, as in real models."""
    alignment = rng.choice([1, 8])

    def sample_size(low: float, high: float) -> int:
        sampled = round(math.exp(rng.uniform(math.log(low), math.log(high))))
        return sampled if sampled < alignment else sampled // alignment * alignment

    if problem == "gemm":
        return Case(problem, {name: sample_size(1, 8192) for name in ("m", "k", "n")})
    element_count = sample_size(1e3, 2**27)
    params: dict[str, int | str] = {"n": element_count}
    if problem in ("softmax_rows", "layernorm", "transpose"):
        cols = sample_size(2, min(element_count, 2**18))
        params = {"rows": max(1, element_count // cols), "cols": cols}
    if problem in ("softmax", "softmax_rows", "layernorm", "softclip"):
        params["dtype"] = rng.choice(["f32", "f32", "f16", "bf16"])
    return Case(problem, params)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def add_output_directory_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output_directory", type=Path, help="receives the reports")


def read_naive_softmax() -> str:
    """Returns the source of the naive CUDA softmax, specialized for float."""
    return (ROOT / "kernels/softmax/naive.cu").read_text().replace("KBENCH_T", "float")


def compute_trimmed_mean(samples: Sequence[float]) -> float:
    """Returns the mean of the middle 60% of `samples`, which is kbench's estimator."""
    trim_count = len(samples) // 5
    return statistics.fmean(sorted(samples)[trim_count : len(samples) - trim_count])


class ResourceUsage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float  # This is the peak resident size of kbench's largest process.


def measure_command(
    arguments: Sequence[str], work_directory: Path, stdout: int | IO[str] = subprocess.DEVNULL
) -> ResourceUsage:
    """Runs kbench with `arguments`, and exits unless it succeeds."""
    start = time.monotonic()
    child = subprocess.Popen(
        [KBENCH, *arguments], cwd=work_directory, stdout=stdout, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.monotonic() - start
    if exit_code := os.waitstatus_to_exitcode(status):
        raise SystemExit(f"kbench {' '.join(arguments)} exited with status {exit_code}")
    return ResourceUsage(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def warm_up(command: str, work_directory: Path) -> None:
    """Runs `kbench COMMAND`, so that no later measurement includes compiling built-in modules."""
    measure_command([*command.split(), "--out", os.devnull], work_directory)


def run_kbench(arguments: Sequence[str], report_path: Path) -> list[dict[str, Any]]:
    """Returns the results of `kbench run`, and prints those that did not pass and have no time."""
    command = [KBENCH, "run", *arguments, "--device", "cuda", "--out", str(report_path)]
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if process.returncode > 1:
        raise SystemExit(f"{process.stdout}\nkbench exited with status {process.returncode}")
    results: list[dict[str, Any]] = json.loads(report_path.read_text())["results"]
    for result in results:
        if result["verdict"] != "pass":
            print(
                f"{result['problem']} {result['variant']}: {result['verdict']}: {result['reason']}"
            )
    return results


def run_suite(
    cases: Sequence[Case], flags: Sequence[str], report_path: Path
) -> list[dict[str, Any]]:
    suite_path = report_path.with_suffix(".suite.json")
    entries = [{"problem": case.problem, "params": case.params} for case in cases]
    suite_path.write_text(json.dumps({"cases": entries}))
    return run_kbench([str(suite_path), *flags], report_path)
