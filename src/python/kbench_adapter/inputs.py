"""Generates a problem's inputs for each family, and converts kbench's buffers to model arguments.

A random source is one call of a PyTorch random function, identified by its index in call order.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from kbench_adapter.errors import ValidationError
from kbench_adapter.models import (
    KERNELBENCH_SEED,
    get_function_name,
    seed_numpy_generator,
    seed_python_generator,
)

SCALED_FUNCTIONS = ("rand", "rand_like", "randn", "randn_like")
RANDOM_FUNCTIONS = (
    *SCALED_FUNCTIONS,
    *("randint", "randint_like", "randperm", "bernoulli", "multinomial", "poisson"),
    *("normal", "uniform", "random", "exponential"),
)
# These source indices stand for the global generators of Python and NumPy.
PYTHON_SOURCE, NUMPY_SOURCE = -1, -2
# This tensor holds the numeric scalar arguments.
SCALARS_NAME = "scalars"
MIN_SPIKED_EXTENT = 8
MIN_SPIKE_FACTOR, MAX_SPIKE_FACTOR = 30, 4096
# A source of at most this many elements may be fixed in order to keep a scalar argument constant.
MAX_SMALL_SOURCE_SIZE = 4096


@dataclass(frozen=True)
class InputFamily:
    name: str
    is_signed: bool = False
    scale: float = 1
    has_spikes: bool = False


# exp overflows f32 at 89, so `large` needs a softmax to subtract its maximum.
INPUT_FAMILIES = [
    InputFamily("own"),
    InputFamily("signed", is_signed=True),
    InputFamily("large", is_signed=True, scale=100),
    InputFamily("spiked", scale=3, has_spikes=True),
]


def add_spikes(tensor: torch.Tensor, scale_exponent: float, is_reduction: bool) -> None:
    """Scales up the first, the last and a random slice of the first and of the last dimension.

    If `is_reduction`, the output averages many elements, so a spike grows with its dimension.
    """
    for dim in {0, tensor.dim() - 1} if tensor.dim() else []:
        extent = tensor.shape[dim]
        if extent < MIN_SPIKED_EXTENT:
            continue
        spike_factor = (
            min(max(extent / 8 if is_reduction else 0, MIN_SPIKE_FACTOR), MAX_SPIKE_FACTOR)
            ** scale_exponent
        )
        random_index = int(torch.randint(1, extent - 1, (), device="cpu"))
        for index, fraction in ((0, 0.4), (random_index, 0.7), (extent - 1, 1)):
            # Large elements are skipped, or the intersections of spikes would dominate.
            spiked_slice = tensor.select(dim, index)
            spiked_slice.mul_(
                torch.where(
                    spiked_slice.abs() < MIN_SPIKE_FACTOR / 2, max(1, spike_factor * fraction), 1
                )
            )


class RandomInputMode(TorchFunctionMode):  # type: ignore[misc]
    """Applies `family` to each random source, so that a derived property such as symmetry holds.

    A source whose index is in `fixed_sources`, or every source if that is None, has the same values
    in every process and on every device. The family's factors are raised to `scale_exponent`.
    """

    def __init__(
        self,
        fixed_sources: set[int] | None,
        family: InputFamily = INPUT_FAMILIES[0],
        scale_exponent: float = 1,
        is_reduction: bool = False,
    ) -> None:
        super().__init__()
        self.fixed_sources = fixed_sources
        self.family = family
        self.scale_exponent = scale_exponent
        self.is_reduction = is_reduction
        self.source_sizes: list[int] = []

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = get_function_name(function)
        result = function(*args, **(kwargs or {}))
        if name not in RANDOM_FUNCTIONS or result.is_meta:
            return result
        index = len(self.source_sizes)
        self.source_sizes.append(result.numel())
        if self.fixed_sources is None or index in self.fixed_sources:
            cpu_args = tree_map_only(torch.Tensor, lambda tensor: tensor.cpu(), args)
            cpu_kwargs = {key: value for key, value in (kwargs or {}).items() if key != "device"}
            with torch.random.fork_rng([]), torch.device("cpu"):
                torch.default_generator.manual_seed(KERNELBENCH_SEED + index)
                return result.copy_(function(*cpu_args, **cpu_kwargs))
        if name in SCALED_FUNCTIONS:
            if self.family.is_signed and not name.startswith("randn"):
                result.mul_(2).sub_(1)
            if self.family.scale != 1:
                result.mul_(self.family.scale**self.scale_exponent)
            if self.family.has_spikes:
                add_spikes(result, self.scale_exponent, self.is_reduction)
        return result


def generate_inputs(
    problem: Any, device: torch.device | str, seed: int, mode: RandomInputMode
) -> list[Any]:
    for source, seed_generator in (
        (PYTHON_SOURCE, seed_python_generator),
        (NUMPY_SOURCE, seed_numpy_generator),
    ):
        seed_generator(
            KERNELBENCH_SEED if mode.fixed_sources is None or source in mode.fixed_sources else seed
        )
    torch.manual_seed(seed)
    with torch.device(device), mode:
        return list(problem.get_inputs())


def is_numeric(value: Any) -> bool:
    return type(value) in (int, float)


class InputGenerator:
    """Generates inputs that have the shapes of `arguments`, which describe.py wrote.

    If get_inputs() returns a random shape or scalar, the smallest sources are fixed until the
    shapes and scalars are those of `arguments`. A scalar that depends on a large source varies.
    """

    def __init__(self, problem: Any, arguments: list[dict[str, Any]], device: torch.device) -> None:
        self.problem = problem
        self.arguments = arguments
        self.device = device
        self.fixed_sources: set[int] = set()
        self.allows_varying_scalars = False

    def matches_arguments(self, inputs: list[Any]) -> bool:
        return len(inputs) == len(self.arguments) and all(
            list(value.shape) == argument["shape"]
            if "tensor" in argument
            else value == argument["value"] or (self.allows_varying_scalars and is_numeric(value))
            for value, argument in zip(inputs, self.arguments, strict=True)
        )

    def generate(
        self, seed: int, family: InputFamily, scale_exponent: float, is_reduction: bool
    ) -> list[Any]:
        def make_inputs(fixed_sources: set[int]) -> tuple[list[Any], list[int]]:
            mode = RandomInputMode(fixed_sources, family, scale_exponent, is_reduction)
            return generate_inputs(self.problem, self.device, seed, mode), mode.source_sizes

        inputs, sizes = make_inputs(self.fixed_sources)
        if self.matches_arguments(inputs):
            return inputs
        small_sources = {
            PYTHON_SOURCE,
            NUMPY_SOURCE,
            *(i for i, size in enumerate(sizes) if size <= MAX_SMALL_SOURCE_SIZE),
        }
        for fixed_sources, allows_varying_scalars in (
            (small_sources, self.allows_varying_scalars),
            (small_sources, True),
            (small_sources | set(range(len(sizes))), True),
        ):
            self.allows_varying_scalars = allows_varying_scalars
            if not self.matches_arguments(make_inputs(fixed_sources)[0]):
                continue
            for index in sorted(fixed_sources - self.fixed_sources):
                if self.matches_arguments(make_inputs(fixed_sources - {index})[0]):
                    fixed_sources = fixed_sources - {index}
            self.fixed_sources |= fixed_sources
            return make_inputs(self.fixed_sources)[0]
        raise ValidationError(
            "exception", "get_inputs() returns different shapes on each call, even with fixed seeds"
        )


def store_inputs(
    inputs: list[Any], arguments: list[dict[str, Any]], buffers: dict[str, torch.Tensor]
) -> None:
    for value, argument in zip(inputs, arguments, strict=True):
        if "tensor" not in argument:
            continue
        buffer = buffers[argument["tensor"]]
        if buffer.shape != value.shape:
            buffer.zero_()  # The argument's strides may leave gaps in the buffer.
        # An expanded dimension has a stride of 0, and can be written only once.
        index = tuple(slice(None if stride else 1) for stride in argument["strides"])
        view_argument(buffer, argument)[index] = value[index]
    if SCALARS_NAME in buffers:
        scalars = [value for value in inputs if is_numeric(value)]
        buffers[SCALARS_NAME].copy_(torch.tensor(scalars, dtype=torch.float64))


def view_argument(buffer: torch.Tensor, argument: dict[str, Any]) -> torch.Tensor:
    tensor = buffer.as_strided(argument["shape"], argument["strides"])
    return tensor.view(torch.bool) if argument["bool"] else tensor


def load_arguments(arguments: list[dict[str, Any]], buffers: dict[str, torch.Tensor]) -> list[Any]:
    """Returns the model's arguments. The tensors among them are views of `buffers`."""
    scalars = iter(buffers[SCALARS_NAME].tolist() if SCALARS_NAME in buffers else [])
    values = []
    for argument in arguments:
        if "tensor" in argument:
            values.append(view_argument(buffers[argument["tensor"]], argument))
        else:
            described_value = argument["value"]
            is_stored = is_numeric(described_value) and abs(described_value) < 2**53
            scalar = next(scalars) if is_numeric(described_value) else None
            values.append(type(described_value)(scalar) if is_stored else described_value)
    return values
