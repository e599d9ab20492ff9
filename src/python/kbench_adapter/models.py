"""Builds and calls models in KernelBench's format, identically in every process."""

import functools
import random
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

# KernelBench seeds each constructor with this value.
KERNELBENCH_SEED = 42
DROPOUT_FUNCTIONS = (
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "alpha_dropout",
    "feature_alpha_dropout",
)

TensorConverter = Callable[[torch.Tensor], torch.Tensor]


def seed_python_generator(seed: int) -> None:
    random.seed(seed)


def seed_numpy_generator(seed: int) -> None:
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def seed_all_generators(seed: int) -> None:
    seed_python_generator(seed)
    seed_numpy_generator(seed)
    torch.manual_seed(seed)


def construct_model(model_class: Any, problem: Any, seed: int) -> Any:
    # The arguments determine the shapes, so they must not depend on `seed`.
    seed_all_generators(KERNELBENCH_SEED)
    arguments = problem.get_init_inputs()
    seed_all_generators(seed)
    return model_class(*arguments)


def make_converter(device: torch.device | str, dtype: torch.dtype | None) -> TensorConverter:
    """Returns a function that moves a tensor to `device`, and casts floats to `dtype`."""
    return lambda tensor: tensor.to(device, dtype if tensor.is_floating_point() else None)


def convert_model(model: Any, convert: TensorConverter) -> Any:
    """Unlike Module.to, this also converts the tensors that are plain attributes."""
    model._apply(convert)
    for module in model.modules():
        vars(module).update(
            {name: convert(value) for name, value in vars(module).items() if torch.is_tensor(value)}
        )
    return model


def flatten_outputs(returned: Any) -> list[Any]:
    """Flattens a model's return value. Bools become uint8, because kbench has no bool type."""
    values = [returned] if isinstance(returned, torch.Tensor) else tree_leaves(returned)
    return [
        value.view(torch.uint8) if getattr(value, "dtype", None) is torch.bool else value
        for value in values
        if value is not None
    ]


def get_function_name(function: Any) -> str:
    """Returns `add` for torch.add, Tensor.add_ and Tensor.__add__."""
    return str(getattr(function, "__name__", "")).strip("_")


def promote_to_fp64(value: Any) -> Any:
    if isinstance(value, torch.dtype) and value.is_floating_point:
        return torch.float64
    return value.double() if torch.is_tensor(value) and value.is_floating_point() else value


class Fp64Mode(TorchFunctionMode):  # type: ignore[misc]
    """Promotes to fp64 every float tensor that a model creates or casts during a call."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(
            *map(promote_to_fp64, args),
            **{name: promote_to_fp64(value) for name, value in (kwargs or {}).items()},
        )
        return result if isinstance(result, torch.dtype) else promote_to_fp64(result)


class FunctionalDropout:
    """Turns off the dropout functions, for a model that calls one even in evaluation mode."""

    is_disabled = False
    is_patched = False

    @classmethod
    def set_disabled(cls, is_disabled: bool) -> None:
        cls.is_disabled = is_disabled
        if is_disabled and not cls.is_patched:
            cls.is_patched = True
            for name in DROPOUT_FUNCTIONS:
                setattr(torch.nn.functional, name, cls.wrap(getattr(torch.nn.functional, name)))

    @classmethod
    def wrap(cls, dropout: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(dropout)
        def call(input: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
            return input if cls.is_disabled else dropout(input, *args, **kwargs)

        return call
