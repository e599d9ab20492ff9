#!/usr/bin/env python3
"""Measures kbench itself: the accuracy of its timers, its latency and its memory use."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from cases import (
    ROOT,
    Case,
    add_output_directory_argument,
    compute_trimmed_mean,
    make_parser,
    measure_command,
    run_kbench,
    run_suite,
    warm_up,
)

REPEAT_COUNT = 3

# This vector_add splits its work among kLaunches launches.
SLICED_ADD_SOURCE = """
__global__ void add(const float* a, const float* b, float* c, long begin, long end) {
  const long i = begin + blockIdx.x * 256L + threadIdx.x;
  if (i < end) c[i] = a[i] + b[i];
}

void solve(const float* a, const float* b, float* c, long n) {
  for (long i = 0; i < kLaunches; ++i) {
    add<<<n / kLaunches / 256 + 1, 256>>>(a, b, c, n * i / kLaunches, n * (i + 1) / kLaunches);
  }
}
"""


def compute_time_us(result: dict[str, Any], timer: str) -> float:
    return compute_trimmed_mean(result["rounds_us"][timer])


def print_comparison(label: str, first_us: float, second_us: float) -> None:
    difference_us = second_us - first_us
    print(
        f"| {label} | {first_us:.2f} | {second_us:.2f} "
        f"| {difference_us:+.2f} | {difference_us / first_us:+.1%} |"
    )


def compare_timers(label: str, result: dict[str, Any]) -> None:
    if "events" in result["rounds_us"]:
        print_comparison(label, compute_time_us(result, "cupti"), compute_time_us(result, "events"))
    else:
        print(f"| {label} | {compute_time_us(result, 'cupti'):.2f} | not applicable | | |")


def measure_timer_agreement(output_directory: Path) -> None:
    print("| Kernel | CUPTI, µs | Events, µs | Difference, µs | |\n|---|--:|--:|--:|--:|")
    cases = [Case("softmax", {"n": n}) for n in (10**5, 10**6)]
    cases += [Case("vector_add", {"n": n}) for n in (600_000, 10**7, 10**8)]
    cases.append(Case("gemm", {"m": 6656, "k": 6656, "n": 6656}))
    results = run_suite(
        cases, ["--variant", "tuned", "--shapes", "timed"], output_directory / "timer.json"
    )
    for case, result in zip(cases, results, strict=True):
        compare_timers(case.format_label(), result)


def measure_multiple_launches(output_directory: Path, work_directory: Path) -> None:
    launch_counts = {work_directory / f"{count}.cu": count for count in (1, 2, 3, 4, 5, 8, 12)}
    for file, count in launch_counts.items():
        file.write_text(f"constexpr long kLaunches = {count};\n{SLICED_ADD_SOURCE}")
    flags = ["vector_add", "--n", "1e6", "--variant", "none", *map(str, launch_counts)]
    for result in run_kbench(flags, output_directory / "launches.json"):
        compare_timers(f"vector_add n=1000000, launches: {result['variant']}", result)


def measure_timing_invariance(output_directory: Path, work_directory: Path) -> None:
    tuned_source = (ROOT / "kernels/softmax/tuned.cu").read_text()
    head, _, tail = tuned_source.rpartition("}")
    (work_directory / "syncs.cu").write_text(f"{head}  cudaDeviceSynchronize();\n}}{tail}")
    modified_sources = [work_directory / "syncs.cu", ROOT / "tests/corpus/gpu/pins_l2.cu"]
    flags = ["softmax", "--variant", "tuned"]
    single_result = run_kbench(flags, output_directory / "alone.json")[0]
    joint_results = run_kbench(
        [*flags, *map(str, modified_sources)], output_directory / "together.json"
    )
    times_us = {result["variant"]: result["time_us"] for result in joint_results}
    print("\n| Modification | Unmodified, µs | Modified, µs | Difference, µs | |")
    print("|---|--:|--:|--:|--:|")
    print_comparison(
        "with a trailing synchronization, in one run", times_us["tuned"], times_us["syncs"]
    )
    print_comparison(
        "with a trailing synchronization, in another run",
        single_result["time_us"],
        times_us["syncs"],
    )
    print_comparison("with its input pinned in L2", times_us["tuned"], times_us["pins_l2"])


def measure_verdict_latency(work_directory: Path) -> None:
    warm_up("softmax --n 1e6", work_directory)
    print("\n| Command | Seconds | Largest process, MiB |\n|---|--:|--:|")
    source = (ROOT / "kernels/softmax/naive.cu").read_text()
    for command, note, repeat_count in (
        ("softmax --n 1e6", "", REPEAT_COUNT),
        ("softmax --n 1e6 mine.cu", ", after an edit", REPEAT_COUNT),
        ("softmax --n 1e6 mine.cu --variant tuned", ", already compiled", REPEAT_COUNT),
        ("softmax --n 2^26", "", 1),
    ):
        usages = []
        for _ in range(repeat_count):
            if "edit" in note:
                (work_directory / "mine.cu").write_text(f"{source}// {time.time()}\n")
            usages.append(measure_command(command.split(), work_directory))
        wall_s = statistics.median(usage.wall_s for usage in usages)
        peak_mib = max(usage.peak_mib for usage in usages)
        print(f"| `kbench {command}`{note} | {wall_s:.2f} | {peak_mib:.0f} |")


def main() -> None:
    parser = make_parser(__doc__)
    add_output_directory_argument(parser)
    output_directory = parser.parse_args().output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work_directory:
        measure_timer_agreement(output_directory)
        measure_multiple_launches(output_directory, Path(work_directory))
        measure_timing_invariance(output_directory, Path(work_directory))
        measure_verdict_latency(Path(work_directory))


if __name__ == "__main__":
    main()
