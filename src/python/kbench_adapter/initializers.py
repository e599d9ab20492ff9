"""Traces how a constructor initializes its tensors, and replaces the initial values.

An initializer is an operation that fills a whole tensor without reading one: a random fill, a
constant or an uninitialized allocation. A value that is replaced right after that operation affects
everything that the constructor derives from it, such as a transposed or packed copy.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.modules import module as module_hooks
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

RANDOM_KINDS = ("uniform", "normal")


@dataclass(eq=False)
class Initializer:
    """One initializer that a constructor executed.

    Attributes:
        index: Its index among the constructor's initializers, in order of execution.
        signature: Its kind and arguments, such as ("uniform", -0.1, 0.1).
        generator_state: The state of the global CPU generator after the operation.
        is_modified: Whether the constructor later changed the tensor in place.
        role: "parameter", "buffer" or "attribute", for the first tensor derived from `value`.
        local_name: The name of that tensor within its module.
        tensors: The tensors of the constructed model that derive from `value`, by name.
    """

    index: int
    signature: tuple[Any, ...]
    value: torch.Tensor
    storage_id: int
    generator_state: torch.Tensor
    is_modified: bool = False
    role: str = ""
    local_name: str = ""
    tensors: dict[str, torch.Tensor] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return next(iter(self.tensors), "")

    @property
    def is_random(self) -> bool:
        return self.signature[0] in RANDOM_KINDS

    @property
    def is_direct(self) -> bool:
        """Whether a tensor of the constructed model is `value` itself."""
        storage_ids = map(get_storage_id, self.tensors.values())
        return not self.is_modified and self.storage_id in storage_ids


# An initializer from an earlier trace of the same constructor, and its new value.
Replacement = tuple[Initializer, torch.Tensor]


def get_storage_id(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def list_tensors(values: Any) -> list[torch.Tensor]:
    return [
        leaf
        for leaf in tree_leaves(values)
        if torch.is_tensor(leaf) and leaf.layout == torch.strided
    ]


def list_model_tensors(model: Any) -> Iterator[tuple[str, str, torch.Tensor]]:
    """Yields the name, role and value of each parameter, buffer and plain tensor attribute."""
    for prefix, module in model.named_modules():
        for role, members in (
            ("parameter", module._parameters),
            ("buffer", module._buffers),
            ("attribute", vars(module)),
        ):
            for name, value in members.items():
                if torch.is_tensor(value) and value.layout == torch.strided:
                    yield f"{prefix}.{name}" if prefix else name, role, value


def make_signature(operation: Any, arguments: Any) -> tuple[Any, ...] | None:
    """Returns None unless `operation` writes its result without reading a tensor."""
    name = operation.overloadpacket.__name__
    name = name.removeprefix("new_").removesuffix("_like").removesuffix("_strided")
    if name in ("uniform_", "normal_", "rand", "randn"):
        bounds = [*arguments[1:], *(0, 1)[len(arguments) - 1 :]] if name[-1] == "_" else [0, 1]
        kind = "normal" if name in ("normal_", "randn") else "uniform"
        return kind, *(float(f"{bound:.5g}") for bound in bounds)
    if name in ("zeros", "zero_", "ones"):
        return "constant", float(name == "ones")
    if name in ("full", "fill_", "scalar_tensor") and isinstance(arguments[-1], (int, float)):
        return "constant", float(f"{arguments[-1]:.5g}")
    if name == "lift_fresh" and arguments[0].is_floating_point():  # torch.tensor(...)
        values = arguments[0].unique()
        return ("constant", float(f"{values.item():.5g}")) if len(values) == 1 else None
    return ("empty",) if name == "empty" else None


def fills_storage(tensor: torch.Tensor) -> bool:
    return bool(tensor.untyped_storage().nbytes() == tensor.numel() * tensor.element_size() > 0)


class InitializerTrace(TorchDispatchMode):  # type: ignore[misc]
    """Records the float initializers, and which of them each storage was computed from."""

    def __init__(self, replacements: dict[int, Replacement]) -> None:
        super().__init__()
        self.replacements = replacements
        self.initializers: list[Initializer] = []
        self.origins: dict[int, list[Initializer]] = {}
        self.live_tensors: list[torch.Tensor] = []  # These references prevent reuse of storage ids.

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        keyword_arguments = kwargs or {}
        signature = make_signature(operation, args)
        is_in_place = operation.overloadpacket.__name__.endswith("_")
        if signature is None or (is_in_place and not fills_storage(args[0])):
            return self.run_dependent_operation(operation, args, keyword_arguments)
        index = len(self.initializers)
        replacement = self.replacements.get(index)
        if replacement and is_in_place and args[0].is_floating_point() and args[0].is_cpu:
            result = args[0]  # A random fill is slow, and its result would be overwritten.
            torch.set_rng_state(replacement[0].generator_state)
        else:
            result = operation(*args, **keyword_arguments)
        if result.is_floating_point() and result.layout == torch.strided and not result.is_meta:
            if replacement:
                result.copy_(replacement[1].reshape(result.shape))
            storage_id = get_storage_id(result)
            self.initializers.append(
                Initializer(index, signature, result, storage_id, torch.get_rng_state())
            )
            self.origins[storage_id] = self.initializers[-1:]
        return result

    def run_dependent_operation(self, operation: Any, args: Any, keyword_arguments: Any) -> Any:
        if operation.is_view:
            return operation(*args, **keyword_arguments)
        inputs = list_tensors((args, keyword_arguments))
        if operation._schema.is_mutable and inputs:
            self.save_initial_value(keyword_arguments.get("out", inputs[0]))
            if operation is torch.ops.aten.copy_.default and fills_storage(inputs[0]):
                inputs = inputs[1:]
        origins = [
            origin for source in inputs for origin in self.origins.get(get_storage_id(source), [])
        ]
        result = operation(*args, **keyword_arguments)
        for tensor in list_tensors(result):
            self.origins[get_storage_id(tensor)] = list(dict.fromkeys(origins))
            self.live_tensors.append(tensor)
        return result

    def save_initial_value(self, tensor: torch.Tensor) -> None:
        """Copies the initial value of `tensor` before an operation overwrites it."""
        for initializer in self.origins.get(get_storage_id(tensor), []):
            if initializer.storage_id == get_storage_id(tensor) and not initializer.is_modified:
                initializer.value = initializer.value.clone()
                initializer.is_modified = True

    def assign_role(self, tensor: torch.Tensor | None, role: str, name: str) -> list[Initializer]:
        origins = [
            origin
            for source in list_tensors(tensor)
            for origin in self.origins.get(get_storage_id(source), [])
        ]
        for initializer in origins:
            initializer.role = initializer.role or role
            initializer.local_name = initializer.local_name or name.rpartition(".")[2]
        return origins


def trace_constructor(
    constructor: Callable[[], Any], new_values: dict[Initializer, torch.Tensor]
) -> tuple[Any, list[Initializer]]:
    """Calls `constructor`, and returns the model and the initializers that it uses.

    The keys of `new_values` come from an earlier trace of the same constructor.
    """
    trace = InitializerTrace(
        {initializer.index: (initializer, value) for initializer, value in new_values.items()}
    )

    def make_hook(role: str) -> Callable[[Any, str, Any], None]:
        def record_role(_module: Any, name: str, tensor: Any) -> None:
            trace.assign_role(tensor, role, name)

        return record_role

    # The hooks also see the tensors of a module that the constructor discards after packing them.
    with contextlib.ExitStack() as stack:
        stack.enter_context(
            module_hooks.register_module_parameter_registration_hook(make_hook("parameter"))
        )
        stack.enter_context(
            module_hooks.register_module_buffer_registration_hook(make_hook("buffer"))
        )
        with trace:
            model = constructor()
    for name, role, tensor in list_model_tensors(model):
        for initializer in trace.assign_role(tensor, role, name):
            initializer.tensors[name] = tensor
    # An initializer is unused if a later one overwrote it, as custom initialization does.
    last_by_storage = {initializer.storage_id: initializer for initializer in trace.initializers}
    return model, [
        initializer
        for initializer in trace.initializers
        if initializer.tensors
        or (last_by_storage[initializer.storage_id] is initializer and initializer.role)
    ]
