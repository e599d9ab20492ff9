"""Adapts each supported interface of a variant (`solve`, `forward`, `ModelNew`) to an Invoker."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from kbench_adapter.case import Case
from kbench_adapter.errors import ValidationError
from kbench_adapter.inputs import load_arguments
from kbench_adapter.instances import ModelFactory
from kbench_adapter.models import flatten_outputs
from kbench_adapter.state import StateSnapshot


@dataclass
class Invoker:
    """`call` takes a dictionary of the case's tensors and parameters, by name.

    If `returns_outputs` is false, `call` writes to the output tensors in that dictionary.
    `reset` takes the same dictionary before each call, and is not timed.
    `model` is the torch.nn.Module that `call` runs, if there is one.
    """

    call: Callable[[dict[str, Any]], Any]
    returns_outputs: bool = True
    reset: Callable[[dict[str, Any]], None] | None = None
    model: Any = None


def bind_arguments(
    function: Any, declaration: str, argument_names: list[str]
) -> inspect.BoundArguments:
    try:
        return inspect.signature(function).bind(*argument_names)
    except TypeError as error:
        raise ValidationError(
            "signature", f"{error}. Expected:\n{declaration}({', '.join(argument_names)})"
        ) from None


def make_entry_point_invoker(function: Any, entry_name: str, case: Case) -> Invoker:
    """Passes the same arguments as in C++. A tensor annotated `int` is passed as its address."""
    argument_names = case.entry_points[entry_name]
    bound = bind_arguments(function, f"def {entry_name}", argument_names)
    pointer_names = {
        name
        for parameter, name in bound.arguments.items()
        if bound.signature.parameters[parameter].annotation in (int, "int")
    } - case.params.keys()

    def call(values: dict[str, Any]) -> None:
        function(
            *(
                values[name].data_ptr() if name in pointer_names else values[name]
                for name in argument_names
            )
        )

    return Invoker(call, returns_outputs=False)


def make_function_invoker(function: Any, case: Case) -> Invoker:
    if inspect.isfunction(function):  # An extension's function has no inspectable signature.
        bind_arguments(function, "def forward", case.forward_arguments)
    if case.uses_torch_compile:
        function = compile_with_static_shapes(function)
    return Invoker(lambda values: function(*(values[name] for name in case.forward_arguments)))


def compile_with_static_shapes(function: Any) -> Any:
    # Once its cache size limit is reached, torch.compile silently falls back to eager mode.
    from torch._dynamo import config

    config.cache_size_limit = config.accumulated_cache_size_limit = sys.maxsize
    return torch.compile(function, dynamic=False)


def make_model_invoker(model_class: Any, case: Case) -> Invoker:
    """Constructs `ModelNew`. Each call binds its parameters to the problem's weights, in order."""
    bind_arguments(model_class, "ModelNew", case.init_arguments)
    model = model_class(*(case.params[name] for name in case.init_arguments)).to(
        case.device, case.dtype
    )
    parameters = list(model.parameters()) if case.weight_names else []
    weight_names = case.weight_names if parameters else []
    shapes = {spec.name: spec.shape for spec in case.tensor_specs}
    parameter_shapes = [tuple(parameter.shape) for parameter in parameters]
    if parameter_shapes != [shapes[name] for name in weight_names]:
        expected = ", ".join(f"{name} {shapes[name]}" for name in weight_names)
        raise ValidationError(
            "signature",
            f"ModelNew's parameters have the shapes {parameter_shapes}. Expected:\n{expected}",
        )
    input_names = [name for name in case.input_names if name not in weight_names]
    bind_arguments(model.forward, "def forward", input_names)

    def call(values: dict[str, Any]) -> Any:
        for parameter, name in zip(parameters, weight_names, strict=True):
            parameter.data = values[name]
        return model(*(values[name] for name in input_names))

    return Invoker(call)


class SolutionCall:
    """Calls a solution to a problem in KernelBench's format."""

    def __init__(self, function: Any, case: Case, state: StateSnapshot | None) -> None:
        self.function = function
        self.case = case
        self.state = state
        self.arguments: list[Any] = []
        self.is_first_call = True
        self.takes_float_masks = False

    def reset(self, values: dict[str, Any]) -> None:
        if self.state:
            self.state.restore()
        self.arguments = load_arguments(self.case.model["inputs"], values)
        if self.takes_float_masks:
            self.arguments = self.cast_masks()

    def cast_masks(self) -> list[Any]:
        return [
            value.to(self.case.dtype)
            if torch.is_tensor(value) and not value.is_floating_point()
            else value
            for value in self.arguments
        ]

    def call(self, _values: dict[str, Any]) -> list[Any]:
        is_first_call, self.is_first_call = self.is_first_call, False
        try:
            return flatten_outputs(self.function(*self.arguments))
        except Exception as error:
            # KernelBench casts every input to the run's precision, and a solution may need that.
            if not is_first_call or all(
                cast_argument is argument
                for cast_argument, argument in zip(self.cast_masks(), self.arguments, strict=True)
            ):
                raise
            self.takes_float_masks = True
            try:
                return flatten_outputs(self.function(*self.cast_masks()))
            except Exception:
                raise error from None


def make_solution_invoker(module: Any, case: Case, is_fp64: bool) -> Invoker | None:
    """Handles a problem in KernelBench's format. Returns None without a model or a `forward`."""
    model_class = getattr(module, "ModelNew", None) or getattr(module, "Model", None)
    if case.is_baseline or model_class:
        instance = ModelFactory(case).build(None if case.is_baseline else model_class, is_fp64)
        if case.uses_torch_compile:
            instance.model.forward = compile_with_static_shapes(instance.model.forward)
        solution = SolutionCall(instance.model, case, instance.state)
        return Invoker(solution.call, reset=solution.reset, model=instance.model)
    if hasattr(module, "forward"):
        solution = SolutionCall(module.forward, case, None)
        return Invoker(solution.call, reset=solution.reset)
    return None


def make_invoker(module: Any, case: Case, is_fp64: bool = False) -> Invoker:
    if case.model and (invoker := make_solution_invoker(module, case, is_fp64)):
        return invoker
    if hasattr(module, "ModelNew"):
        return make_model_invoker(module.ModelNew, case)
    for entry_name in case.entry_points:
        if hasattr(module, entry_name):
            return make_entry_point_invoker(getattr(module, entry_name), entry_name, case)
    if hasattr(module, "forward"):
        return make_function_invoker(module.forward, case)
    entry_name, argument_names = next(iter(case.entry_points.items()))
    raise ValidationError(
        "signature",
        f"the file defines no {entry_name}, ModelNew or forward. Expected:\n"
        f"def {entry_name}({', '.join(argument_names)})",
    )
