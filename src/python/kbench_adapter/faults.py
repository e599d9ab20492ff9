"""The faults that `kbench audit` injects into a problem's PyTorch implementation."""

import random
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from kbench_adapter.decisions import COPY_FUNCTIONS, LAYOUT_FUNCTIONS
from kbench_adapter.models import get_function_name

# These functions do no arithmetic, or create a tensor without reading one.
IGNORED_FUNCTIONS = {
    *LAYOUT_FUNCTIONS,
    *COPY_FUNCTIONS,
    *("get", "set", "setitem", "copy"),
    *("expand", "expand_as", "view_as", "split", "chunk", "unbind"),
    *("zeros_like", "ones_like", "empty_like", "full_like", "new_zeros", "dropout", "type_as"),
}
DESCRIPTIONS = {
    "drop": "{} is skipped",
    "scale": "{} is scaled slightly",
    "precision": "{} is computed in bf16",
    "tail": "{} misses the last column",
    "row": "{} misses the last row",
    "half": "{} reads half of the rows",
    "parameter": "the parameter {} is ignored",
    "input": "the input {} is ignored",
}


@dataclass(frozen=True)
class Fault:
    """`target` is the name of a function, a parameter or an input.

    `call_index` counts the calls that are eligible for a fault, and is -1 for a tensor's fault.
    `value` is the factor of a `scale` fault, or the fill value of a `parameter` fault.
    """

    kind: str
    target: str
    call_index: int = -1
    value: float = 0

    def describe(self) -> str:
        location = f" (operation {self.call_index + 1})" if self.call_index >= 0 else ""
        return DESCRIPTIONS[self.kind].format(self.target + location)


def is_float_tensor(value: Any) -> bool:
    return bool(torch.is_tensor(value) and value.is_floating_point() and value.numel() > 0)


def round_to_bf16(tensor: torch.Tensor) -> torch.Tensor:
    """Rounds arithmetically, because Fp64Mode would turn a cast to bf16 into a cast to fp64."""
    if not tensor.is_floating_point():
        return tensor
    ulps = torch.exp2(tensor.abs().clamp(2.0**-110, 2.0**120).log2().floor() - 7)
    return (tensor / ulps).round() * ulps


def corrupt_argument(tensor: torch.Tensor, kind: str) -> torch.Tensor:
    corrupted = tensor.clone()
    if kind == "half":
        half = len(tensor) // 2
        corrupted[half : 2 * half] = tensor[:half]
    else:
        corrupted.select(0 if kind == "row" else -1, -1).zero_()
    return corrupted


class FaultMode(TorchFunctionMode):  # type: ignore[misc]
    """Applies `fault` to its operation, and lists the possible faults in `candidates`."""

    def __init__(self, fault: Fault | None) -> None:
        super().__init__()
        self.fault = fault
        self.call_count = 0
        self.candidates: list[Fault] = []

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = get_function_name(function), kwargs or {}
        if name in IGNORED_FUNCTIONS or not args or not is_float_tensor(args[0]):
            return function(*args, **kwargs)
        index, fault = self.call_count, self.fault
        self.call_count += 1
        if fault is None or fault.call_index != index:
            result = function(*args, **kwargs)
            self.add_candidates(name, index, args[0], result)
            return result
        if fault.kind == "drop":
            return args[0]
        if fault.kind == "precision":
            args = tree_map_only(torch.Tensor, round_to_bf16, args)
        elif fault.kind == "half":
            row_count = len(args[0])
            args = tree_map_only(
                torch.Tensor,
                lambda tensor: (
                    corrupt_argument(tensor, "half")
                    if tensor.dim() and len(tensor) == row_count
                    else tensor
                ),
                args,
            )
        elif fault.kind != "scale":
            args = corrupt_argument(args[0], fault.kind), *args[1:]
        result = function(*args, **kwargs)
        if fault.kind == "scale":
            return result * fault.value
        return (
            round_to_bf16(result)
            if fault.kind == "precision" and torch.is_tensor(result)
            else result
        )

    def add_candidates(self, name: str, index: int, argument: torch.Tensor, result: Any) -> None:
        output = result[0] if isinstance(result, tuple) and result else result
        if not torch.is_tensor(output):
            return
        is_wider_than_bf16 = argument.element_size() > 2
        is_float = is_float_tensor(result)
        is_applicable = {
            "drop": is_float and result.shape == argument.shape,
            "scale": is_float,
            "precision": is_wider_than_bf16,
            "tail": argument.dim() > 0 and argument.shape[-1] > 1,
            "row": argument.dim() > 1 and len(argument) > 1,
            "half": argument.dim() > 0 and output.numel() < len(argument),
        }
        factor = 1.01 if is_wider_than_bf16 else 1.05
        self.candidates += [
            Fault(kind, name, index, factor) for kind, applies in is_applicable.items() if applies
        ]


def list_tensor_faults(model: Any, input_names: list[str]) -> list[Fault]:
    """A vector parameter is replaced by ones if it is a scale factor, and otherwise by zeros."""
    faults = [Fault("input", name) for name in input_names if len(input_names) > 1]
    for name, parameter in model.named_parameters() if model else []:
        if parameter.squeeze().dim() <= 1:
            faults.append(Fault("parameter", name, value=float(parameter.min() > 0.25)))
    return faults


def sample_faults(candidates: list[Fault], count: int, seed: int) -> list[Fault]:
    """Samples `count` faults round-robin by kind, so that rare kinds are represented."""
    generator = random.Random(seed)
    ranked = []
    for kind in DESCRIPTIONS:
        faults = [fault for fault in candidates if fault.kind == kind]
        ranked += list(enumerate(generator.sample(faults, len(faults))))
    return [fault for _, fault in sorted(ranked, key=lambda item: item[0])[:count]]
