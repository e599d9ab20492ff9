"""Discontinuous operations, such as round, argmax and comparisons, and their ties.

A decision is the discrete result of one such operation. A rounding error in the operation's input
can change it, so a problem with decisions has several valid outputs.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from kbench_adapter.models import get_function_name

# These functions return floats, and are piecewise constant.
STEP_FUNCTIONS = {
    *("round", "floor", "ceil", "trunc", "fix", "sign", "sgn", "heaviside"),
    *("floor_divide", "floordiv", "ifloordiv"),
}
# These functions return floats, and are piecewise continuous.
JUMP_FUNCTIONS = {"frac", "remainder", "mod", "imod", "fmod", "threshold", "hardshrink"}
# These functions return indices into their input. Each maps to the index of its `dim` argument.
SELECTION_FUNCTIONS = {
    **dict.fromkeys(("argmax", "argmin", "max", "min", "sort", "argsort", "median"), 1),
    **dict.fromkeys(("topk", "kthvalue"), 2),
}
# These functions return integers or bools.
CONVERSION_FUNCTIONS = {
    *("gt", "ge", "lt", "le", "eq", "ne", "greater", "greater_equal", "less", "less_equal"),
    *("to", "type", "long", "int", "short", "char", "byte", "bool", "bucketize"),
}
# These two sets of functions only rearrange, copy or cast the elements of their first argument.
LAYOUT_FUNCTIONS = {
    *("getitem", "narrow", "select", "view", "reshape", "flatten", "squeeze", "unsqueeze"),
    *("t", "transpose", "permute", "flip"),
}
COPY_FUNCTIONS = {"contiguous", "clone", "detach", "to", "type", "long", "int", "short", "float"}

# An input's relative margin is NATIVE_ERROR_FACTOR times its error in the model's native precision,
# plus MIN_RELATIVE_MARGIN. The margin is 0 if that error is 0.
NATIVE_ERROR_FACTOR = 4
MIN_RELATIVE_MARGIN = 2.0**-16
# A relative change below this value is attributed to fp64 rounding.
FP64_NOISE = 1e-12


@dataclass
class Decision:
    name: str
    result: torch.Tensor  # For a selection, this holds the indices.
    dim: int | None = None  # This is None for a selection that flattens its input.
    is_stable: bool = False  # A stable sort has a defined order at exact ties.
    native_input: torch.Tensor | None = None  # This is the input in the model's native precision.
    fp64_input: torch.Tensor | None = None
    relative_margin: float = 0
    is_resolved: bool = False  # This is set once `result` holds the solution's valid indices.

    def compute_margin(self, values: torch.Tensor) -> torch.Tensor:
        magnitudes = values.abs().nan_to_num(0, 0)
        return (magnitudes + magnitudes.mean()) * self.relative_margin


def is_decision_function(name: str, args: Any) -> bool:
    is_listed = any(
        name in names
        for names in (STEP_FUNCTIONS, JUMP_FUNCTIONS, SELECTION_FUNCTIONS, CONVERSION_FUNCTIONS)
    )
    return is_listed and bool(args) and torch.is_tensor(args[0]) and args[0].is_floating_point()


def get_discrete_result(name: str, result: Any) -> torch.Tensor | None:
    """Returns None if the call made no decision, such as `x.max()` or `x.to(device)`."""
    tensor = result[1] if isinstance(result, tuple) else result
    if not torch.is_tensor(tensor):
        return None
    is_float_step = name in STEP_FUNCTIONS or name in JUMP_FUNCTIONS
    return tensor if is_float_step or not tensor.is_floating_point() else None


def get_selection_dim(name: str, args: Any, kwargs: Any) -> int | None:
    dim_index = SELECTION_FUNCTIONS.get(name, len(args))
    default = None if name in ("argmax", "argmin") else -1
    dim: int | None = (
        args[dim_index] if len(args) > dim_index else kwargs.get("dim", kwargs.get("axis", default))
    )
    return dim


class DecisionRecorder(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, saves_inputs: bool) -> None:
        super().__init__()
        self.saves_inputs = saves_inputs
        self.decisions: list[Decision] = []

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = get_function_name(function), kwargs or {}
        if not is_decision_function(name, args):
            return function(*args, **kwargs)
        # An in-place function overwrites its input.
        native_input = args[0].clone() if self.saves_inputs else None
        result = function(*args, **kwargs)
        if (discrete := get_discrete_result(name, result)) is not None:
            dim = get_selection_dim(name, args, kwargs)
            is_stable = bool(kwargs.get("stable"))
            self.decisions.append(Decision(name, discrete.clone(), dim, is_stable, native_input))
        return result


def shift_input(decision: Decision, values: torch.Tensor, direction: int) -> torch.Tensor:
    """Shifts each of `values` by its margin. For a selection, the sign alternates by rank."""
    shift = direction * (
        decision.compute_margin(values) + values.abs().nan_to_num(0, 0) * FP64_NOISE
    )
    if decision.name in SELECTION_FUNCTIONS:
        rows = values.flatten() if decision.dim is None else values
        dim = 0 if decision.dim is None else decision.dim
        ranks = rows.argsort(dim=dim, stable=True).argsort(dim=dim)
        shift = shift * (ranks % 2 * 2 - 1).view(values.shape)
    return values + shift


class DecisionReplay(TorchFunctionMode):  # type: ignore[misc]
    """Repeats recorded `decisions`, so that two runs differ by rounding errors alone.

    With a `direction` of 1 or -1, each unresolved decision is instead recomputed with its input
    shifted to the edge of its margin.
    """

    def __init__(self, decisions: list[Decision], direction: int = 0) -> None:
        super().__init__()
        self.decisions = iter(decisions)
        self.direction = direction
        self.changed_count = 0  # This counts the elements whose decision changed.
        # This maps the id of each tensor that holds a selection's indices to the tensor, the
        # decision, and the flat index of each element in the decision's result.
        self.index_tensors: dict[int, tuple[torch.Tensor, Decision, torch.Tensor]] = {}

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = get_function_name(function), kwargs or {}
        if not is_decision_function(name, args):
            result = function(*args, **kwargs)
            if args and id(args[0]) in self.index_tensors and torch.is_tensor(result):
                self.track_indices(function, args, kwargs, result)
            return result
        values = args[0].clone()
        result = function(*args, **kwargs)
        discrete = get_discrete_result(name, result)
        decision = None if discrete is None else next(self.decisions, None)
        if discrete is None or decision is None or decision.result.shape != discrete.shape:
            return result
        if (
            self.direction == 0
            or decision.is_resolved
            or (decision.is_stable and not decision.relative_margin)
        ):
            discrete.copy_(decision.result)
            if decision.native_input is not None and values.dtype == torch.float64:
                self.measure_margin(decision, values, discrete)
            return result
        shifted = function(shift_input(decision, values, self.direction), *args[1:], **kwargs)
        alternative = shifted[1] if isinstance(shifted, tuple) else shifted
        is_changed = alternative != decision.result
        if name in JUMP_FUNCTIONS:
            min_jump = 2 * decision.compute_margin(values) + values.abs() * 2 * FP64_NOISE
            is_changed = (alternative - decision.result).abs() > min_jump
        self.changed_count += int(is_changed.sum())
        discrete.copy_(torch.where(is_changed, alternative, decision.result))
        return result

    def measure_margin(
        self, decision: Decision, values: torch.Tensor, indices: torch.Tensor
    ) -> None:
        decision.relative_margin = 1
        native_error = float(
            ((decision.native_input - values).abs() / decision.compute_margin(values))
            .nan_to_num(0, 0)
            .max()
        )
        decision.relative_margin = (
            NATIVE_ERROR_FACTOR * native_error + MIN_RELATIVE_MARGIN if native_error else 0
        )
        if decision.name in SELECTION_FUNCTIONS:
            decision.fp64_input = values
            flat_indices = torch.arange(indices.numel(), device=indices.device).view(indices.shape)
            self.index_tensors[id(indices)] = indices, decision, flat_indices

    def track_indices(self, function: Any, args: Any, kwargs: Any, result: torch.Tensor) -> None:
        _, decision, flat_indices = self.index_tensors[id(args[0])]
        name = get_function_name(function)
        if name in LAYOUT_FUNCTIONS:
            self.index_tensors[id(result)] = (
                result,
                decision,
                function(flat_indices, *args[1:], **kwargs),
            )
        elif name in COPY_FUNCTIONS:
            self.index_tensors[id(result)] = result, decision, flat_indices
