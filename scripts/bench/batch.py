#!/usr/bin/env python3
"""Measures `kbench batch`: its verdicts across two kills, its throughput, and its kernel times.

    scripts/bench/batch.py                          300 .cu files on the GPU
    scripts/bench/batch.py --device cpu --count 20  .cpp files
    scripts/bench/batch.py --scaling                memory and time from 1,000 to 10,000 entries

The exit status is 1 if a verdict is wrong, lost or duplicated. The figures do not affect it.
"""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from cases import (
    KBENCH,
    compute_trimmed_mean,
    make_parser,
    measure_command,
    read_naive_softmax,
    warm_up,
)

Record = dict[str, Any]

TIMEOUT_S = 0.5
HANG_PERIOD = 100
TOLERANCE_US, RELATIVE_TOLERANCE = 0.3, 0.03

CPU_SOURCE = """#include <math.h>
#include <unistd.h>
void solve(const float* input, float* output, long n) {
  double maximum = input[0], sum = 0;
  for (long i = 0; i < n; ++i) maximum = fmax(maximum, input[i]);
  for (long i = 0; i < n; ++i) sum += exp(input[i] - maximum);
  for (long i = 0; i < n; ++i) output[i] = exp(input[i] - maximum) / sum;
}
"""
GPU_HELPERS = """__global__ void write_out_of_bounds(float* output) { output[1L << 27] = 1; }
__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}
"""
# For each device and verdict, this is the statement that follows the correct computation.
# A hang ends after about two seconds.
FAULTS = {
    "cuda": {
        "pass": "",
        "wrong": "cudaMemsetAsync(output, 0, sizeof(float));",
        "crash": "write_out_of_bounds<<<1, 1>>>(output);",
        "timeout": "spin<<<1, 1>>>(4000000000LL);",
    },
    "cpu": {
        "pass": "",
        "wrong": "output[0] = 0;",
        "crash": "__builtin_trap();",
        "timeout": "sleep(2);",
    },
}


def get_expected_verdict(index: int) -> str:
    if index % 5 != 4:
        return "pass"
    if index % HANG_PERIOD == 14:
        return "timeout"
    return "crash" if index % 15 == 9 else "wrong"


def make_source(index: int, device: str, verdict: str) -> str:
    correct_source = CPU_SOURCE
    if device == "cuda":
        correct_source = read_naive_softmax()
        correct_source += GPU_HELPERS if verdict != "pass" else ""
    return (
        f"{correct_source.replace('void solve(', 'void run_softmax(')}"
        f"int serial_number = {index};\n"
        "void solve(const float* input, float* output, long n) {\n"
        f"  run_softmax(input, output, n);\n  {FAULTS[device][verdict]}\n}}\n"
    )


def read_records(journal: Path) -> list[Record]:
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    return [record for record in map(json.loads, lines) if record["entry"]]


def count_passing_records(journal: Path) -> int:
    return journal.read_bytes().count(b'"verdict":"pass"') if journal.exists() else 0


def run_until_killed(command: list[str], journal: Path, timeout_s: float) -> None:
    """Kills the batch one second after it records a new pass, while it starts its next group."""
    previous_count, start = count_passing_records(journal), time.monotonic()
    with subprocess.Popen(command) as batch:
        while (
            count_passing_records(journal) == previous_count
            and time.monotonic() - start < timeout_s
        ):
            if batch.poll() is not None:
                break
            time.sleep(0.1)
        time.sleep(1)
        batch.kill()
    if batch.returncode != -signal.SIGKILL:
        raise SystemExit(
            f"the batch exited with status {batch.returncode} before it could be killed"
        )


def compute_time_us(result: Record) -> float:
    """Uses the same timer for every result, regardless of the result's `timer` field."""
    return compute_trimmed_mean(result["rounds_us"].get("cupti") or result["rounds_us"]["host"])


def compare_with_single_runs(
    passing_records: list[Record], flags: list[str], work_directory: Path
) -> None:
    times_us = sorted(map(compute_time_us, passing_records))
    round_counts = sorted(
        len(max(record["rounds_us"].values(), key=len)) for record in passing_records
    )
    warnings = {text for record in passing_records for text in record["warnings"]}
    print(
        f"passing files (identical kernels): {times_us[0]:.2f} to {times_us[-1]:.2f} us,", end=" "
    )
    print(f"from {round_counts[0]} to {round_counts[-1]} rounds; warnings: {sorted(warnings)}")
    for record in (
        passing_records[0],
        passing_records[len(passing_records) // 2],
        passing_records[-1],
    ):
        report = work_directory / "single.json"
        command = [KBENCH, "softmax", record["sources"][0]["path"], "--variant", "none", *flags]
        subprocess.run([*command, "--out", str(report)], check=True, stdout=subprocess.DEVNULL)
        single_result = json.loads(report.read_text())["results"][0]
        single_us = compute_time_us(single_result)
        agreeing_count = sum(
            abs(batch_us - single_us) <= max(TOLERANCE_US, RELATIVE_TOLERANCE * single_us)
            for batch_us in times_us
        )
        print(
            f"{record['variant']}: {compute_time_us(record):.2f} us in the batch, "
            f"{single_us:.2f} in a single run (reported: {record['time_us']} by {record['timer']}, "
            f"{single_result['time_us']} by {single_result['timer']}); "
            f"{agreeing_count} of {len(times_us)} passing files are within "
            f"{TOLERANCE_US} us or {RELATIVE_TOLERANCE:.0%} of the single run"
        )


def kill_and_resume(device: str, count: int, timeout_s: float, work_directory: Path) -> bool:
    problem_directory, journal = work_directory / "files/softmax", work_directory / "journal.jsonl"
    problem_directory.mkdir(parents=True)
    expected_verdicts = {f"k{index:04}": get_expected_verdict(index) for index in range(count)}
    for index, (name, verdict) in enumerate(expected_verdicts.items()):
        suffix = ".cu" if device == "cuda" else ".cpp"
        (problem_directory / (name + suffix)).write_text(make_source(index, device, verdict))
    flags = ["--device", device, "--timeout", str(TIMEOUT_S)]
    command = [KBENCH, "batch", str(problem_directory.parent), "--out", str(journal), *flags]
    if device == "cpu":
        command += ["--param", "n=10000", "--group", str(min(16, max(1, count // 4)))]
        flags += ["--n", "10000"]
    warm_up(f"softmax --n 10000 --device {device}", work_directory)

    start = time.monotonic()
    for phase in ("killed", "killed", "finished"):
        previous_count, phase_start = len(read_records(journal)), time.monotonic()
        remaining_s = max(1, timeout_s - (phase_start - start))
        if phase == "killed":
            run_until_killed(command, journal, remaining_s)
        else:
            try:
                print(
                    "exit status",
                    subprocess.run(command, timeout=remaining_s, check=False).returncode,
                )
            except subprocess.TimeoutExpired:
                phase = "stopped at --limit"
        record_count, phase_s = (
            len(read_records(journal)) - previous_count,
            time.monotonic() - phase_start,
        )
        print(
            f"{phase}: {record_count} files in {phase_s:.1f} s, "
            f"{60 * record_count / phase_s:.0f} per minute"
        )
    wall_s = time.monotonic() - start

    records = read_records(journal)
    correct_variants = {
        record["variant"]
        for record in records
        if record["verdict"] == expected_verdicts[record["variant"]]
    }
    for record in [record for record in records if record["variant"] not in correct_variants][:10]:
        print(
            f"{record['variant']}: {record['verdict']}, "
            f"expected {expected_verdicts[record['variant']]}:",
            record["reason"],
        )
    timeout_total_s = TIMEOUT_S * sum(record["verdict"] == "timeout" for record in records)
    print(f"{len(correct_variants)} of {count} verdicts are correct, in {len(records)} records")
    print(f"{wall_s:.1f} s with both kills, {timeout_total_s:.1f} s of it in timeouts:", end=" ")
    print(f"{60 * len(records) / (wall_s - timeout_total_s):.0f} files per minute")
    if passing_records := [record for record in records if record["verdict"] == "pass"]:
        compare_with_single_runs(passing_records, flags, work_directory)
    return len(correct_variants) == len(records) == count


def read_peak_kib(pid: str) -> int:
    """Returns the largest peak resident size among `pid` and its descendants.

    getrusage would report the size of the Python process from which kbench was forked.
    """
    try:
        peaks = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return max([0, *map(int, peaks), *map(read_peak_kib, children)])


def measure_batch(command: list[str]) -> str:
    """Formats the wall time and peak memory of a batch in which some files are skipped."""
    start, peak_kib = time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as batch:
            while batch.poll() is None:
                peak_kib = max(peak_kib, read_peak_kib(str(batch.pid)))
                time.sleep(0.005)
        log.seek(0)
        stderr = log.read()
    # A skipped file gives status 3, but so does a machine failure, which ends the batch early.
    if batch.returncode != 3 or "could not be checked" not in stderr:
        raise SystemExit(
            f"{' '.join(command)} exited with status {batch.returncode}; "
            f"expected 3 for its skipped files:\n{stderr[-2000:]}"
        )
    return f"{time.monotonic() - start:.2f} s, {peak_kib / 1024:.1f} MiB"


def measure_scaling(work_directory: Path) -> None:
    """Measures a batch's time and peak memory, excluding compilation and checking.

    Half of the files are copies of one source. The others are distinct .cu files, which pass
    through the queue and the groups, and are then skipped because the device is the CPU.
    """
    for count in (1_000, 3_000, 10_000):
        problem_directory = work_directory / str(count) / "softmax"
        problem_directory.mkdir(parents=True)
        for index in range(count // 2):
            (problem_directory / f"k{index}.cpp").write_text(CPU_SOURCE)
            (problem_directory / f"s{index}.cu").write_text(f"// {index}")
        flags = ["--device", "cpu", "--shapes", "timed", "--variant", "none", "--out"]
        # This run fills the build cache, so that no compiler is measured.
        measure_command(
            ["softmax", f"{problem_directory}/k0.cpp", "--n", "100", *flags, os.devnull],
            work_directory,
        )
        command = [KBENCH, "batch", str(problem_directory.parent), "--param", "n=100", *flags]
        command.append(f"{problem_directory.parent}.jsonl")
        time.sleep(2)  # A directory that has just changed is listed again for each file.
        print(f"{count} entries: {measure_batch(command)}; resumed: {measure_batch(command)}")


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--limit", type=float, default=600, help="timeout of all three runs, in s")
    parser.add_argument("--scaling", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work_directory:
        os.environ["KBENCH_CACHE"] = (
            f"{work_directory}/cache"  # An empty cache compiles every file.
        )
        if options.scaling:
            measure_scaling(Path(work_directory))
            return 0
        return (
            0
            if kill_and_resume(options.device, options.count, options.limit, Path(work_directory))
            else 1
        )


if __name__ == "__main__":
    raise SystemExit(main())
