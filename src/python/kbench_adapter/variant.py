"""Runs one variant in its worker. It is loaded once, set up for each case, and then called."""

import gc
from pathlib import Path
from typing import Any

import torch

from kbench_adapter.audit import Audit
from kbench_adapter.case import Case, TensorSpec
from kbench_adapter.invokers import Invoker, make_invoker
from kbench_adapter.loading import acquire_build_lock, load_variant_module
from kbench_adapter.memory import fill_free_blocks, make_contiguous_outputs, wrap_pointer
from kbench_adapter.models import FunctionalDropout


class Variant:
    case: Case
    invoker: Invoker

    def __init__(self, device: torch.device, cache_directory: Path) -> None:
        self.device = device
        self.cache_directory = cache_directory
        self.modules: dict[str, Any] = {}  # The key is the repr of the overridden constants.
        self.audit: Audit | None = None
        self.allows_tf32 = False
        self.invokers: dict[str, Invoker] = {}
        self.tensors: dict[str, torch.Tensor] = {}
        self.values: dict[str, Any] = {}  # The next call receives these tensors and parameters.
        # These references keep the outputs allocated until the worker has copied them.
        self.returned: list[torch.Tensor] = []

    def set_up(self, context: dict[str, Any]) -> None:
        self.case = case = Case(context, self.device)
        self.tensors = {}
        # The flag is set only when the dtype changes, so that a variant can override it.
        if self.allows_tf32 != (case.params["dtype"] == "tf32"):
            self.allows_tf32 = torch.backends.cuda.matmul.allow_tf32 = not self.allows_tf32
        FunctionalDropout.set_disabled(
            case.model.get("disables_dropout", False) and not case.follows_suite
        )
        audit_request = context.pop("fault")
        if case.model:
            # Each model holds a copy of the weights, so only the current model and this case's
            # default model stay cached.
            default_state = context["state"] | {"altered_parameter": "", "follows_suite": False}
            retained_keys = repr(context), repr(context | {"state": default_state})
            self.invokers = {
                key: invoker for key, invoker in self.invokers.items() if key in retained_keys
            }
        key, module_key = repr(context), repr(case.constants)
        if key not in self.invokers:
            with acquire_build_lock(self.cache_directory):
                if module_key not in self.modules:
                    self.modules[module_key] = load_variant_module(context, case.constants)
                self.invokers[key] = make_invoker(self.modules[module_key], case)
        self.invoker = self.invokers[key]
        if audit_request:
            self.audit = self.audit or Audit()
            self.invoker = self.audit.wrap(
                self.invoker,
                audit_request,
                case,
                lambda: make_invoker(self.modules[module_key], case, is_fp64=True),
            )
        gc.freeze()  # Otherwise, a collection would traverse PyTorch's objects during a call.

    def fill_free_memory(self, fill_byte: int) -> None:
        self.returned = []
        if self.device.type == "cuda":  # On the CPU, every tensor comes from malloc.
            fill_free_blocks(fill_byte, self.device)

    def get_tensor(self, spec: TensorSpec, address: int) -> torch.Tensor:
        tensor = self.tensors.get(spec.name)
        if tensor is None or tensor.data_ptr() != address:
            tensor = wrap_pointer(address, spec.shape, spec.dtype, self.device)
            self.tensors[spec.name] = tensor
        return tensor.detach()  # The variant may reshape the returned alias in place.

    def get_values(self, arguments: Any) -> dict[str, Any]:
        tensors = {
            spec.name: self.get_tensor(spec, arguments[spec.argument_index].data)
            for spec in self.case.tensor_specs
        }
        return self.case.params | tensors

    def reset(self, arguments: Any) -> None:
        self.returned = []
        self.values = self.get_values(arguments)
        if self.invoker.reset:
            self.invoker.reset(self.values)

    def call(self, arguments: Any) -> None:
        """No Python runs between the end of the timing and the copy of the outputs."""
        case = self.case
        returned = self.invoker.call(self.values)
        if not self.invoker.returns_outputs:
            return
        self.returned = make_contiguous_outputs(returned, case.returned_outputs, self.device)
        for spec, output in zip(case.returned_outputs, self.returned, strict=True):
            arguments[spec.argument_index].data = output.data_ptr()
