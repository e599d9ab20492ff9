"""The state that a model changes during a call, which is restored before the next call."""

from collections.abc import Iterator
from typing import Any

import torch


def list_members(model: Any) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yields the full name, the dictionary and the key of each attribute, buffer and parameter."""
    for prefix, module in model.named_modules():
        # In training mode, running statistics do not affect the output.
        tracks_statistics = (
            isinstance(module, torch.nn.modules.batchnorm._NormBase) and module.training
        )
        for members in (
            vars(module),
            module._parameters,
            {} if tracks_statistics else module._buffers,
        ):
            for key, value in members.items():
                is_scalar = value is None or isinstance(value, (int, float))
                if is_scalar or torch.is_tensor(value):
                    yield f"{prefix}.{key}", members, key


class StateTracker:
    """Finds the members of `model` that change after the tracker is created."""

    def __init__(self, model: Any) -> None:
        self.members = [
            (name, members, key, members[key], getattr(members[key], "_version", 0))
            for name, members, key in list_members(model)
        ]

    def list_changes(self) -> dict[str, list[int] | None]:
        """Maps the name of each changed member to its shape, or to None if it is not a tensor."""
        return {
            name: list(value.shape) if torch.is_tensor(value) else None
            for name, members, key, value, version in self.members
            if members.get(key) is not value or getattr(value, "_version", 0) != version
        }


class StateSnapshot:
    """Saves the members of `model` whose name or shape is among the problem's `changes`.

    Other members are not restored, so a solution can pack its weights during its first call.
    """

    def __init__(self, model: Any, changes: dict[str, list[int] | None]) -> None:
        all_members = list(list_members(model))
        names = {name for name, _, _ in all_members}
        renamed_shapes = [shape for name, shape in changes.items() if name not in names]
        self.members = [
            (members, key, value, value.clone() if torch.is_tensor(value) else None)
            for name, members, key in all_members
            for value in [members[key]]
            if name in changes or (torch.is_tensor(value) and list(value.shape) in renamed_shapes)
        ]

    def restore(self) -> None:
        for members, key, value, contents in self.members:
            members[key] = value if contents is None else value.copy_(contents)
