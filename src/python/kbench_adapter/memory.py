"""Wraps memory that PyTorch does not own in tensors, and validates returned tensors."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import torch

from kbench_adapter.case import TensorSpec
from kbench_adapter.errors import ValidationError


def wrap_pointer(
    address: int, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    size_bytes = math.prod(shape) * dtype.itemsize
    storage = torch._C._construct_storage_from_data_pointer(address, device, size_bytes)
    return torch.empty(0, dtype=dtype, device=device).set_(storage, 0, shape)


def fill_free_blocks(fill_byte: int, device: torch.device) -> None:
    """Fills the free blocks of PyTorch's caching allocator, which torch.empty may return next."""
    for segment in torch.cuda.memory_snapshot():
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "inactive" and segment["device"] == device.index:
                wrap_pointer(address, [block["size"]], torch.uint8, device).fill_(fill_byte)
            address += block["size"]


def check_output(value: Any, spec: TensorSpec, device: torch.device) -> None:
    """Raises ValidationError unless `value` is a tensor on `device` that matches `spec`."""

    def reject(actual: str, expected: str) -> NoReturn:
        raise ValidationError(
            "bad-output", f"for {spec.name}, the variant returned {actual}; expected {expected}"
        )

    # A subclass could defer its work until its values are read.
    if type(value) not in (torch.Tensor, torch.nn.Parameter):
        reject(f"a {type(value).__name__}", "a plain torch.Tensor")
    if value.device != device or value.layout != torch.strided:
        reject(f"a {value.layout} tensor on {value.device}", f"a dense tensor on {device}")
    if value.dtype != spec.dtype:
        reject(f"dtype {value.dtype}", str(spec.dtype))
    squeezed_shape = tuple(extent for extent in spec.shape if extent != 1)
    if value.shape != spec.shape and value.squeeze().shape != squeezed_shape:
        reject(f"shape {tuple(value.shape)}", str(spec.shape))


def make_contiguous_outputs(
    returned: Any, specs: Sequence[TensorSpec], device: torch.device
) -> list[torch.Tensor]:
    values = list(returned) if isinstance(returned, (tuple, list)) else [returned]
    if len(values) != len(specs):
        raise ValidationError(
            "bad-output", f"the variant returned {len(values)} values; expected {len(specs)}"
        )
    for value, spec in zip(values, specs, strict=True):
        check_output(value, spec, device)
    return [value.contiguous() for value in values]
