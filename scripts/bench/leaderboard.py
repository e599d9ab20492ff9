#!/usr/bin/env python3
"""Measures the time and memory that `kbench leaderboard` takes on many synthetic results.

Each result has a distinct source, and the fields and round count of a real GPU run. The reports
and each output stay in the output directory, so that the HTML page can be opened afterwards.
"""

import json
import random
from pathlib import Path
from typing import Any

from cases import ROOT, ResourceUsage, make_parser, measure_command

EXAMPLE_REPORT = json.loads((ROOT / "tests/result/schema_1.json").read_text())

PROBLEM_COUNT = 250
MODEL_COUNT = 12
ROUND_COUNT = 40
SOURCE = "".join(f"  for (int i = {line}; i < n; ++i) out[i] = in[i];\n" for line in range(40))
REPEAT_COUNT = 3


def make_result(rng: random.Random, index: int) -> dict[str, Any]:
    problem, attempt = index % PROBLEM_COUNT, index // PROBLEM_COUNT
    time_us = round((5 + problem) * rng.lognormvariate(0.5, 0.6), 3)
    result: dict[str, Any] = EXAMPLE_REPORT["results"][0] | {
        "problem": f"problem_{problem}",
        "variant": f"kernel_{attempt}" if attempt else "torch-eager",
        "baseline": attempt == 0,
        "time_us": time_us,
        "time_ci_us": [round(time_us * 0.995, 3), round(time_us * 1.005, 3)],
        "speedup": {},
        "speedup_ci": {},
        "settings": {},
        "profile": None,
        "sources": [{"path": f"kernel_{attempt}.cu", "hash": f"{index:032x}"}],
        "meta": {"model": f"model-{attempt % MODEL_COUNT}", "temperature": "0.8"},
        "rounds_us": {
            timer: [round(rng.gauss(time_us, time_us / 100), 3) for _ in range(ROUND_COUNT)]
            for timer in ("cupti", "events")
        },
        "reruns_us": [],
    }
    if attempt and rng.random() < 0.2:
        result |= {"verdict": "wrong", "reason": "outputs never written", "rounds_us": {}}
    return result


def write_reports(directory: Path, result_count: int, report_count: int) -> None:
    rng = random.Random(1)
    directory.mkdir(parents=True)
    for shard in range(report_count):
        indices = range(shard, result_count, report_count)
        report = EXAMPLE_REPORT | {
            "results": [make_result(rng, index) for index in indices],
            "sources": {f"{index:032x}": f"// {index}\n{SOURCE}" for index in indices},
        }
        (directory / f"{shard}.json").write_text(json.dumps(report, separators=(",", ":")))


def measure_format(report_directory: Path, output_path: Path) -> ResourceUsage:
    arguments = ["leaderboard", str(report_directory), "--by", "model"]
    with output_path.open("w") as file:
        return measure_command([*arguments, "--format", output_path.suffix[1:]], Path.cwd(), file)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("output_directory", type=Path, help="existing reports in it are reused")
    parser.add_argument("--results", type=int, default=30_000)
    parser.add_argument("--reports", type=int, default=30)
    arguments = parser.parse_args()
    report_directory = arguments.output_directory / "reports"
    if not report_directory.exists():
        write_reports(report_directory, arguments.results, arguments.reports)
    size_mib = sum(file.stat().st_size for file in report_directory.iterdir()) / 2**20
    print(f"{size_mib:.0f} MiB of reports; the fastest of {REPEAT_COUNT} runs\n")
    print("| format | wall, s | CPU, s | peak, MiB |\n|:--|--:|--:|--:|")
    for name in ("table", "md", "csv", "json", "html"):
        output_path = arguments.output_directory / f"leaderboard.{name}"
        wall_s, cpu_s, peak_mib = min(
            measure_format(report_directory, output_path) for _ in range(REPEAT_COUNT)
        )
        print(f"| {name} | {wall_s:.2f} | {cpu_s:.2f} | {peak_mib:.0f} |")


if __name__ == "__main__":
    main()
