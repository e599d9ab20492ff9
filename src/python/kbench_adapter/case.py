"""A case, parsed from the JSON context that src/python/host.cpp sends."""

from dataclasses import dataclass
from typing import Any

import torch

TORCH_DTYPE_NAMES = {
    "f32": "float32",
    "tf32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f64": "float64",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def get_torch_dtype(type_name: str) -> torch.dtype:
    return getattr(torch, TORCH_DTYPE_NAMES[type_name])


@dataclass(frozen=True)
class TensorSpec:
    """The name, shape, type and access mode of one of the problem's tensors."""

    name: str
    argument_index: int  # The tensor's index in the worker's argument array.
    shape: tuple[int, ...]
    dtype: torch.dtype
    is_read: bool
    is_written: bool


class Case:
    def __init__(self, context: dict[str, Any], device: torch.device) -> None:
        self.device = device
        if device.type == "cuda":
            torch.cuda.set_device(device)
        self.is_baseline: bool = context["baseline"]
        self.uses_torch_compile: bool = context["compiled"]
        self.params: dict[str, Any] = context["params"]
        self.dtype: torch.dtype = get_torch_dtype(self.params["dtype"])
        self.entry_points: dict[str, list[str]] = context["entries"]
        self.tensor_specs = [
            TensorSpec(
                argument["name"],
                index,
                tuple(argument["shape"]),
                get_torch_dtype(argument["type"]),
                argument["read"],
                argument["written"],
            )
            for index, argument in enumerate(context["arguments"])
            if "shape" in argument
        ]
        self.input_names = [spec.name for spec in self.tensor_specs if spec.is_read]
        self.outputs = [spec for spec in self.tensor_specs if spec.is_written]

        torch_config = context["torch"]
        option_names = self.params.keys() - context["sizes"]
        argument_names = [argument["name"] for argument in context["arguments"]]
        default_forward_arguments = [
            name for name in argument_names if name in self.input_names or name in option_names
        ]
        self.forward_arguments: list[str] = torch_config.get("forward", default_forward_arguments)
        self.init_arguments: list[str] = torch_config.get(
            "init", [name for name in argument_names if name in option_names]
        )
        self.weight_names: list[str] = torch_config.get("weights", [])
        # describe.py writes this for a problem in KernelBench's format. Otherwise it is empty.
        self.model: dict[str, Any] = torch_config.get("model", {})
        self.constants: dict[str, Any] = self.model.get("constants", {})
        # A model updates its in-out tensors in place. Any other function returns them.
        self.returned_outputs = [spec for spec in self.outputs if not (self.model and spec.is_read)]

        # These are the fields of ModelState in src/problem/case.hpp.
        self.parameter_seed: int = context["state"]["parameter_seed"]
        self.altered_parameter: str = context["state"]["altered_parameter"]
        self.follows_suite: bool = context["state"]["follows_suite"]
