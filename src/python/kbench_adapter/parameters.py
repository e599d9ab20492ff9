"""Generates a problem's parameters and buffers for one run, and copies them to a solution."""

import math
from typing import Any

import torch

from kbench_adapter.initializers import Initializer, trace_constructor
from kbench_adapter.matching import match_initializers
from kbench_adapter.models import construct_model

# PyTorch's default initialization shrinks a signal at each layer. From this many weight matrices
# on, the first layers would barely affect the output.
MIN_DEEP_MATRIX_COUNT = 5
# A default bias can be too small to distinguish from 16-bit rounding errors.
MIN_BIAS_BOUND = 0.3


def is_constant_parameter(initializer: Initializer) -> bool:
    """Returns False for a constant that only helps to build a structure, such as a causal mask."""
    return (
        initializer.signature[0] == "constant"
        and initializer.role != "attribute"
        and any(
            tensor.is_floating_point()
            and tensor.numel() == initializer.value.numel()
            and bool((tensor == tensor.flatten()[0]).all())
            for tensor in initializer.tensors.values()
        )
    )


def perturb_constant(initializer: Initializer, generator: torch.Generator) -> torch.Tensor:
    """Returns values 15% to 50% away from the constant, or 0.15 to 0.5 away if it is zero."""
    noise = torch.rand(initializer.value.shape, generator=generator, device="cpu") * 2 - 1
    offset = noise.sign() * 0.15 + noise * 0.35
    constant = initializer.signature[1]
    return constant * (1 + offset) if constant else offset


def get_default_bound(initializer: Initializer) -> float | None:
    """Returns b for a parameter that is initialized uniformly in [-b, b], as in nn.Linear."""
    kind, *bounds = initializer.signature
    is_default = kind == "uniform" and bounds[0] == -bounds[1] and initializer.is_direct
    is_recurrent = any(part in initializer.local_name for part in ("_ih", "_hh"))
    return (
        bounds[1] if is_default and initializer.role == "parameter" and not is_recurrent else None
    )


def generate_values(initializers: list[Initializer], seed: int) -> dict[Initializer, torch.Tensor]:
    generator = torch.Generator().manual_seed(seed)
    is_deep = (
        sum(initializer.is_random and initializer.value.dim() > 1 for initializer in initializers)
        >= MIN_DEEP_MATRIX_COUNT
    )
    values = {}
    for initializer in initializers:
        value = initializer.value
        if is_constant_parameter(initializer):
            value = perturb_constant(initializer, generator).to(value)
        elif bound := get_default_bound(initializer):
            if (
                is_deep
                and value.dim() > 1
                and math.isclose(bound**-2, value[0].numel(), rel_tol=0.01)
            ):
                value = value * math.sqrt(3)  # The variance becomes 1 / fan_in.
            elif not is_deep and value.dim() == 1 and bound < MIN_BIAS_BOUND:
                value = value * (MIN_BIAS_BOUND / bound)
        elif not initializer.is_random:
            continue
        values[initializer] = value
    return values


class ModelParameters:
    """The values of the parameters and buffers of `problem.Model` for one `seed`.

    The tensor called `altered_name` gets different values, to test whether a solution reads it.
    """

    def __init__(self, problem: Any, seed: int, altered_name: str) -> None:
        self.problem = problem
        self.seed = seed
        self.initializers = [
            initializer for initializer in self.trace(problem.Model, {})[1] if initializer.tensors
        ]
        self.values = generate_values(self.initializers, seed)
        for initializer in self.initializers:
            if altered_name in initializer.tensors and initializer in self.values:
                self.values[initializer] = self.values[initializer] * 1.5 + 0.05

    def trace(
        self, model_class: Any, values: dict[Initializer, torch.Tensor]
    ) -> tuple[Any, list[Initializer]]:
        return trace_constructor(
            lambda: construct_model(model_class, self.problem, self.seed), values
        )

    def build_problem_model(self) -> Any:
        return self.trace(self.problem.Model, self.values)[0]

    def build_solution_model(self, model_class: Any) -> Any:
        initializers = self.trace(model_class, {})[1]
        randomized = [
            initializer for initializer in self.initializers if initializer in self.values
        ]
        constructed_parameters: dict[str, torch.Tensor] = {}
        values = {}
        for source, target in match_initializers(randomized, initializers):
            value = self.values[source]
            if source.signature != target.signature and not source.is_direct:
                # The solution lacks the steps that the problem applies to this initializer.
                constructed_parameters = constructed_parameters or dict(
                    self.build_problem_model().named_parameters()
                )
                value = constructed_parameters.get(source.name, value)
            if value.numel() == target.value.numel():
                values[target] = value
        return self.trace(model_class, values)[0]
