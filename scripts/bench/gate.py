#!/usr/bin/env python3
"""Measures the regression gate's false alarms, and its detection of an injected 5% slowdown.

A temporary repository holds one kernel and a suite of 40 cases, spaced evenly in the logarithm of
their time from 5 µs to 3 ms. It is gated with `--against HEAD` five times unchanged, and once with
each case delayed by 5%. The two sides of every comparison run in separate processes.

The reports of those runs are then compared pair by pair with `kbench compare`, which cannot
measure again. A report is in several pairs, so those comparisons are not independent.
"""

import itertools
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from cases import KBENCH, add_output_directory_argument, make_parser

CASE_COUNT = 40
UNCHANGED_RUN_COUNT = 5
INJECTED_SLOWDOWN = 0.05
# This part of a delay at a kernel's start overlaps with the launch of its other blocks.
OVERLAPPED_DELAY_US = 0.12

Change = dict[str, Any]


def choose_params(time_us: float) -> dict[str, int]:
    """Inverts the probe kernel's time on an H200. Short cases are memory-bound."""
    if time_us < 35:
        return {"n": round((time_us - 1.3) * 490) * 1000, "steps": 1}
    return {"n": 2**22, "steps": round((time_us - 5.5) / 0.138)}


def make_repository(directory: Path, times_us: list[float]) -> None:
    shutil.copytree(Path(__file__).parent / "gate_probe", directory, dirs_exist_ok=True)
    cases = [{"problem": "problem.json", "params": choose_params(time_us)} for time_us in times_us]
    (directory / "suite.json").write_text(json.dumps({"cases": cases}))
    identity = ["-c", "user.name=bench", "-c", "user.email="]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "probe"]):
        subprocess.run(["git", *command], cwd=directory, check=True, capture_output=True)


def inject_delay(kernel: Path, report: Path) -> None:
    branches = []
    for result in json.loads(report.read_text())["results"]:
        delay_us = INJECTED_SLOWDOWN * result["time_us"] + OVERLAPPED_DELAY_US
        cycles = round(delay_us * result["clocks_mhz"]["sm_highest"])
        branches.append("n == {n} && steps == {steps} ? {0} : ".format(cycles, **result["params"]))
    kernel.write_text(f"#define DELAY ({''.join(branches)}0)\n{kernel.read_text()}")


def run_gate(arguments: list[str], directory: Path) -> Any:
    command = [KBENCH, *arguments, "--format", "json"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if process.returncode not in (0, 1):
        raise SystemExit(process.stderr)
    return json.loads(process.stdout)


def run_against_head(repository: Path, report: Path) -> list[Change]:
    arguments = ["run", "suite.json", "kernel.cu", "--device", "cuda", "--against", "HEAD"]
    return list(run_gate([*arguments, "--out", str(report)], repository)["comparison"]["changes"])


def copy_without_reruns(report: Path, directory: Path) -> str:
    """Copies `report` to `directory` without the gate's reruns, and returns the copy's name."""
    document = json.loads(report.read_text())
    for result in document["results"]:
        result["reruns_us"] = []
    (directory / report.name).write_text(json.dumps(document))
    return report.name


def print_row(label: str, control_changes: list[Change], slowed_changes: list[Change]) -> None:
    missed_us = [change["old_us"] for change in slowed_changes if not change["fails"]]
    print(
        f"| {label} | {sum(change['fails'] for change in control_changes)} "
        f"of {len(control_changes)} "
        f"| {len(slowed_changes) - len(missed_us)} of {len(slowed_changes)} "
        f"| {statistics.mean(change['change_percent'] for change in slowed_changes):.1f}% "
        f"| {f'{max(missed_us):.1f} µs' if missed_us else ''} |"
    )


def main() -> None:
    parser = make_parser(__doc__)
    add_output_directory_argument(parser)
    output_directory = parser.parse_args().output_directory.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    unchanged_reports = [
        output_directory / f"unchanged-{i}.json" for i in range(UNCHANGED_RUN_COUNT)
    ]
    slowed_report = output_directory / "slowed.json"

    with tempfile.TemporaryDirectory() as directory_name:
        repository = Path(directory_name)
        make_repository(repository, [5 * 600 ** (i / (CASE_COUNT - 1)) for i in range(CASE_COUNT)])
        control_changes = [
            change
            for report in unchanged_reports
            for change in run_against_head(repository, report)
        ]
        inject_delay(repository / "kernel.cu", unchanged_reports[0])
        slowed_changes = run_against_head(repository, slowed_report)
        print("| Mode | False alarms | Detected | Measured slowdown | Longest missed kernel |")
        print("|---|--:|--:|--:|--:|")
        print_row("`--against`", control_changes, slowed_changes)

        def compare_pairs(pairs: Any) -> list[Change]:
            return [
                change
                for pair in pairs
                for change in run_gate(["compare", *pair], repository)["changes"]
            ]

        old_reports = [copy_without_reruns(report, repository) for report in unchanged_reports]
        new_reports = [copy_without_reruns(slowed_report, repository)]
        print_row(
            "`compare`, one run on each side",
            compare_pairs(itertools.permutations(old_reports, 2)),
            compare_pairs(itertools.product(old_reports, new_reports)),
        )


if __name__ == "__main__":
    main()
