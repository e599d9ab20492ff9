"""Runs a problem's PyTorch implementation with an injected fault, for src/verify/audit.cpp."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from kbench_adapter.case import Case
from kbench_adapter.faults import Fault, FaultMode, list_tensor_faults, sample_faults
from kbench_adapter.inputs import SCALARS_NAME
from kbench_adapter.invokers import Invoker
from kbench_adapter.models import Fp64Mode, flatten_outputs, promote_to_fp64


def run_with_fault(invoker: Invoker, values: dict[str, Any], mode: FaultMode) -> Any:
    fault = mode.fault
    with contextlib.ExitStack() as stack:
        if fault and fault.kind == "input":
            values = values | {fault.target: torch.zeros_like(values[fault.target])}
        if fault and fault.kind == "parameter":
            parameter = invoker.model.get_parameter(fault.target)
            stack.callback(parameter.copy_, parameter.clone())
            parameter.fill_(fault.value)
        if invoker.reset:
            invoker.reset(values)
        with mode:
            return invoker.call(values)


def collect_outputs(values: dict[str, Any], returned: Any, case: Case) -> list[torch.Tensor]:
    updated = [values[spec.name] for spec in case.outputs if spec not in case.returned_outputs]
    return [output.double() for output in updated + flatten_outputs(returned)]


def compute_fp64_outputs(
    invoker: Invoker, values: dict[str, Any], case: Case, fault: Fault | None
) -> list[torch.Tensor]:
    copies = values | {name: promote_to_fp64(values[name]).clone() for name in case.input_names}
    with Fp64Mode():
        returned = run_with_fault(invoker, copies, FaultMode(fault))
    return collect_outputs(copies, returned, case)


def measure_change(expected: torch.Tensor, faulty: torch.Tensor) -> float:
    """Returns the maximum change of an element, relative to its magnitude plus the mean one."""
    magnitudes = expected.abs().nan_to_num(0, 0)
    changes = (faulty.reshape(expected.shape) - expected).abs() / (magnitudes + magnitudes.mean())
    is_unchanged = (faulty.reshape(expected.shape) == expected) | ~expected.isfinite()
    return float(changes.masked_fill(is_unchanged, 0).nan_to_num(1, 1).max())


class Audit:
    """Wraps an invoker so that calling it serves an audit request.

    A request has an `action`, a `reply_file`, and either a `count` of faults to list or a `fault`.
    """

    def __init__(self) -> None:
        self.fp64_invokers: dict[str, Invoker] = {}

    def wrap(
        self,
        invoker: Invoker,
        request: dict[str, Any],
        case: Case,
        make_fp64_invoker: Callable[[], Invoker],
    ) -> Invoker:
        reply_path = Path(request["reply_file"])
        fault = Fault(**request["fault"]) if "fault" in request else None

        def list_faults(values: dict[str, Any]) -> Any:
            mode = FaultMode(None)
            returned = run_with_fault(invoker, values, mode)
            input_names = [
                spec.name
                for spec in case.tensor_specs
                if not spec.is_written and spec.name != SCALARS_NAME
            ]
            candidates = mode.candidates + list_tensor_faults(invoker.model, input_names)
            faults = sample_faults(candidates, request["count"], case.parameter_seed)
            reply_path.write_text(
                json.dumps(
                    [{"fault": asdict(fault), "description": fault.describe()} for fault in faults]
                )
            )
            return returned

        def inject_fault(values: dict[str, Any]) -> Any:
            return run_with_fault(invoker, values, FaultMode(fault))

        def measure_fault(values: dict[str, Any]) -> Any:
            key = repr(case.params)
            if key not in self.fp64_invokers:
                self.fp64_invokers = {key: make_fp64_invoker()}
            expected, faulty = (
                compute_fp64_outputs(self.fp64_invokers[key], values, case, applied_fault)
                for applied_fault in (None, fault)
            )
            returned = run_with_fault(invoker, values, FaultMode(None))
            native = collect_outputs(values, returned, case)
            changes = {
                name: max(map(measure_change, expected, outputs))
                for name, outputs in (("effect", faulty), ("rounding_error", native))
            }
            reply_path.write_text(json.dumps(changes))
            return returned

        actions = {"list": list_faults, "inject": inject_fault, "measure": measure_fault}
        return replace(invoker, call=actions[request["action"]], reset=None)
