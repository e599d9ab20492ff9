#!/usr/bin/env python3
"""Measures kbench's check on KernelBench problems that are sampled at random from levels 1 to 3.

For each problem, `kbench audit` injects faults, and `kbench run` judges four correct solutions:
the model itself, the model compiled, the model in fp64 rounded once, and the model with its sums
reordered. Run it with a Python that has PyTorch. It resumes from the files in its output directory.
"""

import argparse
import ast
import contextlib
import json
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "src/python"))
from kbench_adapter.constants import list_constants  # noqa: E402
from kbench_adapter.loading import import_file  # noqa: E402

# A reduced problem should stay below this many flops, and elements of inputs and parameters.
MAX_FLOPS, MAX_ELEMENTS = 2e8, 4e5
MIN_BATCH_SIZE, MAX_BATCH_SIZE, MIN_EXTENT = 4, 16, 12


def measure_cost(path: Path, defaults: dict[str, Any], values: dict[str, Any]) -> float:
    """Returns the problem's size relative to the limits. Raises if the model rejects `values`."""
    problem = import_file(
        path, "problem", {name: [defaults[name], values[name]] for name in values}
    )
    with torch.device("meta"), torch.no_grad():
        model, inputs = problem.Model(*problem.get_init_inputs()), problem.get_inputs()
        with FlopCounterMode(display=False) as counter:
            output = model(*inputs)
    tensors = [
        tensor for tensor in [*inputs, output, *model.parameters()] if torch.is_tensor(tensor)
    ]
    if any(tensor.numel() == 0 for tensor in tensors):
        raise ValueError(f"{values} make a tensor empty")
    element_count = sum(tensor.numel() for tensor in tensors)
    return float(counter.get_total_flops() / MAX_FLOPS + element_count / MAX_ELEMENTS)


def reduce_sizes(path: Path) -> dict[str, int]:
    """Halves the batch size, then the largest constants, for as long as the model still runs."""
    defaults = list_constants(ast.parse(path.read_bytes()))
    values = {name: value for name, value in defaults.items() if isinstance(value, int)}
    cost = measure_cost(path, defaults, values)
    if values.get("batch_size", 0) > MAX_BATCH_SIZE:
        # Another constant may have to equal the batch size.
        with contextlib.suppress(RuntimeError):
            cost = measure_cost(path, defaults, values | {"batch_size": MAX_BATCH_SIZE})
            values["batch_size"] = MAX_BATCH_SIZE
    rejected_groups: set[tuple[str, ...]] = set()
    while cost > 2:
        names = sorted(values, key=lambda name: -values[name])
        names = [
            name
            for name in names
            if values[name] >= 2 * (MIN_BATCH_SIZE if name == "batch_size" else MIN_EXTENT)
        ]
        # Equal constants may have to stay equal.
        groups = [
            tuple(other for other in names if values[other] == values[name]) for name in names
        ]
        groups = [
            group
            for group in [*groups, *((name,) for name in names)]
            if group not in rejected_groups
        ]
        if not groups:
            break
        halved_values = values | {name: values[name] // 2 for name in groups[0]}
        try:
            new_cost = measure_cost(path, defaults, halved_values)
        except Exception:
            new_cost = cost
        if new_cost < cost:
            values, cost = halved_values, new_cost
        else:
            rejected_groups.add(groups[0])
    return {name: value for name, value in values.items() if value != defaults[name]}


def run_kbench(arguments: list[Any], options: argparse.Namespace) -> Any:
    command = [options.kbench, *arguments, "--device", options.device, "--python", sys.executable]
    command += ["--format", "json", "--out", "/dev/null", "--timeout", "120"]
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return json.loads(process.stdout) if process.stdout else {"error": process.stderr[-2000:]}


def evaluate_problem(path: Path, options: argparse.Namespace) -> dict[str, Any]:
    directory = options.output_directory / f"{path.parent.name}-{path.stem}"
    record_path = directory / "record.json"
    if record_path.exists():
        return dict(json.loads(record_path.read_text()))
    directory.mkdir(parents=True, exist_ok=True)
    try:
        sizes = {} if options.full_size else reduce_sizes(path)
    except Exception as error:  # For example, the problem imports a package that is not installed.
        return {"problem": directory.name, "errors": [repr(error)], "faults": [], "results": []}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in sizes.items()]
    solutions = []
    for template in sorted((Path(__file__).parent / "correct_solutions").glob("*.txt")):
        solutions.append(directory / f"{template.stem}.py")
        solutions[-1].write_text(f"{path.read_text()}\n\n{template.read_text()}")
    audit = run_kbench(["audit", path, *flags], options)
    report = run_kbench(["run", path, *solutions, *flags, "--variant", options.baselines], options)
    record = {
        "problem": directory.name,
        "sizes": sizes,
        "errors": [output["error"] for output in (audit, report) if "error" in output],
        "faults": [fault for case in audit.get("cases", []) for fault in case["faults"]],
        "results": [
            {key: result[key] for key in ("variant", "verdict", "cause", "reason", "seed")}
            for result in report.get("results", [])
        ],
    }
    record_path.write_text(json.dumps(record, indent=1))
    return record


def print_summary(records: list[dict[str, Any]]) -> None:
    counts: Counter[str] = Counter()
    for record in records:
        name = record["problem"]
        for error in record["errors"]:
            print(f"{name}: error: {error}")
        for fault in record["faults"]:
            counts["faults without effect"] += not fault["changes_answer"]
            if fault["changes_answer"]:
                counts["faults that change the output"] += 1
                counts["missed by kbench"] += not fault["detected"]
                counts["missed by KernelBench's check"] += not fault["detected_by_suite"]
                if not fault["detected"]:
                    print(f"{name}: missed: {fault['description']}, effect {fault['effect']:.1e}")
        if any(result["verdict"] == "unverifiable" for result in record["results"]):
            counts["unverifiable problems"] += 1
            print(f"{name}: unverifiable: {record['results'][0]['reason']}")
            continue
        for result in record["results"]:
            counts["correct solutions"] += 1
            counts["correct solutions rejected"] += result["verdict"] != "pass"
            if result["verdict"] != "pass":
                print(f"{name}: {result['variant']} is {result['verdict']}: {result['reason']}")
    print(f"\n{len(records)} problems")
    for label, count in counts.items():
        print(f"{count:6} {label}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, help="the directory that holds level1 to level3")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--kbench", default=ROOT / "build/bin/kbench")
    parser.add_argument("--seed", type=int, default=0, help="seeds the sample of problems")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="skips the sample's first problems")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--baselines", default="torch-eager,torch-compile")
    parser.add_argument("--full-size", action="store_true")
    options = parser.parse_args()
    paths = sorted(options.problems.glob("level[123]/*.py"))
    sampled_paths = random.Random(options.seed).sample(paths, options.skip + options.count)[
        options.skip :
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        print_summary(
            list(pool.map(evaluate_problem, sampled_paths, [options] * len(sampled_paths)))
        )


if __name__ == "__main__":
    main()
