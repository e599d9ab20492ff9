"""Runs a PyTorch model as a reference.

It generates the inputs, and computes the outputs in fp64 and in the model's native precision.
"""

import contextlib
import enum
from typing import Any

import torch

from kbench_adapter.case import Case, TensorSpec
from kbench_adapter.decisions import Decision, DecisionRecorder, DecisionReplay
from kbench_adapter.errors import ValidationError
from kbench_adapter.inputs import (
    INPUT_FAMILIES,
    SCALARS_NAME,
    InputGenerator,
    load_arguments,
    store_inputs,
)
from kbench_adapter.instances import ModelFactory, ModelInstance
from kbench_adapter.memory import wrap_pointer
from kbench_adapter.models import Fp64Mode, FunctionalDropout, flatten_outputs, promote_to_fp64
from kbench_adapter.ties import find_nearest_valid_outputs

# A family whose outputs are not finite is tried again with its factors raised to these powers.
SCALE_EXPONENTS = (1, 0.5, 0.25)
# A model with at least this many input elements per output element counts as a reduction.
MIN_REDUCTION_RATIO = 1024
JITTER_RUN_COUNT = 6
TF32_ROUNDOFF = 2.0**-11


class Step(enum.IntEnum):
    """Mirrors ModelStep in src/verify/confined_reference.hpp."""

    COMPUTE = 0
    SAMPLE_ERRORS = 1
    RESOLVE_TIES = 2


class BufferKind(enum.IntEnum):
    """Mirrors Buffer in src/verify/confined_reference.hpp."""

    INPUT = 0
    NATIVE_OUTPUT = 1
    EXPECTED_OUTPUT = 2
    TOLERANCE = 3
    CANDIDATE_OUTPUT = 4


class ReferenceBuffers:
    """Tensors over the buffers of ConfinedReference, which come first among `arguments`."""

    def __init__(self, arguments: Any, case: Case) -> None:
        def wrap_buffer(kind: BufferKind, spec: TensorSpec, dtype: torch.dtype) -> torch.Tensor:
            address = arguments[kind * len(case.tensor_specs) + spec.argument_index].data
            return wrap_pointer(address, spec.shape, dtype, case.device)

        def get_expected_dtype(spec: TensorSpec) -> torch.dtype:
            return spec.dtype if spec.dtype in (torch.int64, torch.uint64) else torch.float64

        self.inputs = {
            spec.name: wrap_buffer(BufferKind.INPUT, spec, spec.dtype)
            for spec in case.tensor_specs
            if spec.is_read
        }
        self.native_outputs = [
            wrap_buffer(BufferKind.NATIVE_OUTPUT, spec, spec.dtype) for spec in case.outputs
        ]
        self.expected_outputs = [
            wrap_buffer(BufferKind.EXPECTED_OUTPUT, spec, get_expected_dtype(spec))
            for spec in case.outputs
        ]
        self.candidate_outputs = [
            wrap_buffer(BufferKind.CANDIDATE_OUTPUT, spec, spec.dtype)
            for spec in case.outputs
            if case.model["has_decisions"]
        ]

    def list_float_inputs(self) -> list[str]:
        return [
            name
            for name, tensor in self.inputs.items()
            if tensor.is_floating_point() and name != SCALARS_NAME
        ]


class Reference:
    case: Case
    native_instance: ModelInstance
    fp64_instance: ModelInstance
    input_generator: InputGenerator

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.context: dict[str, Any] = {}
        self.default_instances: tuple[ModelInstance, ModelInstance] | None = None
        self.scale_exponents: dict[str, float] = {}
        self.decisions: list[Decision] = []

    def set_up(self, context: dict[str, Any]) -> None:
        if context == self.context:
            return
        self.case = case = Case(context, self.device)
        FunctionalDropout.set_disabled(case.model["disables_dropout"] and not case.follows_suite)
        is_default_state = not case.follows_suite and not case.altered_parameter
        if is_default_state and self.default_instances:
            self.native_instance, self.fp64_instance = self.default_instances
        else:
            factory = ModelFactory(case)
            self.native_instance = factory.build()
            self.fp64_instance = (
                self.native_instance if case.follows_suite else factory.build(is_fp64=True)
            )
            if not self.context:
                self.input_generator = InputGenerator(
                    factory.problem, case.model["inputs"], self.device
                )
        if is_default_state:
            self.default_instances = self.native_instance, self.fp64_instance
        self.context = context

    def reset(self, arguments: Any) -> None:
        """Does nothing, because run_model restores the model's state."""

    def run_model(
        self, instance: ModelInstance, inputs: dict[str, torch.Tensor], *modes: Any
    ) -> list[torch.Tensor]:
        """Returns the updated in-out tensors, followed by the tensors that the model returned."""
        updated = {
            spec.name: inputs[spec.name].clone() for spec in self.case.outputs if spec.is_read
        }
        arguments = load_arguments(self.case.model["inputs"], inputs | updated)
        instance.state.restore()
        with contextlib.ExitStack() as stack:
            for mode in modes:
                stack.enter_context(mode)
            returned = instance.model(*arguments)
        return [*updated.values(), *flatten_outputs(returned)]

    def run_fp64(self, buffers: ReferenceBuffers, replay: DecisionReplay) -> list[torch.Tensor]:
        inputs = {name: promote_to_fp64(tensor) for name, tensor in buffers.inputs.items()}
        return self.run_model(self.fp64_instance, inputs, Fp64Mode(), *self.select_modes(replay))

    def select_modes(self, mode: Any) -> list[Any]:
        """A model without decisions runs without `mode`, which would disable its fused paths."""
        return [mode] if self.case.model["has_decisions"] else []

    def run_native(
        self, buffers: ReferenceBuffers, saves_inputs: bool = False
    ) -> list[torch.Tensor]:
        recorder = DecisionRecorder(saves_inputs)
        self.decisions = recorder.decisions
        return self.run_model(self.native_instance, buffers.inputs, *self.select_modes(recorder))

    def compute_outputs(
        self, buffers: ReferenceBuffers, seed: int, family_index: int, input_scale: float
    ) -> None:
        family = INPUT_FAMILIES[family_index]
        max_input_size = max(tensor.numel() for tensor in buffers.inputs.values())
        min_output_size = min(tensor.numel() for tensor in buffers.expected_outputs)
        is_reduction = max_input_size >= MIN_REDUCTION_RATIO * min_output_size
        max_exponent = self.scale_exponents.get(family.name, 1)
        for scale_exponent in (value for value in SCALE_EXPONENTS if value <= max_exponent):
            self.scale_exponents[family.name] = scale_exponent
            store_inputs(
                self.input_generator.generate(seed, family, scale_exponent, is_reduction),
                self.case.model["inputs"],
                buffers.inputs,
            )
            for name in buffers.list_float_inputs() if input_scale != 1 else []:
                buffers.inputs[name].mul_(input_scale)
            copy_tensors(buffers.native_outputs, self.run_native(buffers))
            if family_index == 0 or all(
                tensor.isfinite().all() for tensor in buffers.native_outputs
            ):
                break
        else:
            raise ValidationError("exception", "Model's outputs contain NaN or infinity")
        if self.case.follows_suite:
            copy_tensors(buffers.expected_outputs, buffers.native_outputs)
        else:
            copy_tensors(
                buffers.expected_outputs, self.run_fp64(buffers, DecisionReplay(self.decisions))
            )

    def sample_errors(self, buffers: ReferenceBuffers, jitter: float) -> None:
        """Keeps, for each element, the native-precision output that has the largest error.

        Each of several runs perturbs the inputs by the relative amount `jitter`, like rounding.
        """
        if self.case.model["uses_cudnn"] and self.device.type == "cuda":
            jitter = max(jitter, TF32_ROUNDOFF)
        for _ in range(JITTER_RUN_COUNT):
            inputs = dict(buffers.inputs)
            for name in buffers.list_float_inputs():
                dtype = torch.promote_types(inputs[name].dtype, torch.float32)
                factors = torch.empty_like(inputs[name], dtype=dtype).normal_(1, jitter)
                inputs[name] = factors.mul_(inputs[name]).to(inputs[name].dtype)
            outputs = self.run_model(
                self.native_instance, inputs, *self.select_modes(DecisionReplay(self.decisions))
            )
            del inputs
            for worst, expected, output in zip(
                buffers.native_outputs, buffers.expected_outputs, outputs, strict=True
            ):
                if worst.is_floating_point():
                    keep_larger_error(worst, output, expected)

    def resolve_ties(self, buffers: ReferenceBuffers) -> None:
        """Replaces the expected outputs by the valid ones nearest to the candidate outputs."""
        self.run_native(buffers, saves_inputs=True)
        nearest = find_nearest_valid_outputs(
            lambda replay: self.run_fp64(buffers, replay), self.decisions, buffers.candidate_outputs
        )
        for native, expected, new_expected in zip(
            buffers.native_outputs, buffers.expected_outputs, nearest, strict=True
        ):
            new_expected = new_expected.reshape(expected.shape).to(expected.dtype)
            # Shifting the native output by the same amount preserves its error.
            native.copy_(
                torch.where(new_expected == expected, native, native + (new_expected - expected))
            )
            expected.copy_(new_expected)

    def call(self, arguments: Any) -> None:
        """Runs one step. src/verify/confined_reference.cpp defines the layout of `arguments`."""
        buffers = ReferenceBuffers(arguments, self.case)
        step, seed, family = (
            arguments[len(BufferKind) * len(self.case.tensor_specs) + i] for i in range(3)
        )
        if step.integer == Step.COMPUTE:
            self.compute_outputs(buffers, seed.integer, family.integer, step.real)
        elif step.integer == Step.SAMPLE_ERRORS:
            self.sample_errors(buffers, step.real)
        else:
            self.resolve_ties(buffers)
        torch.cuda.empty_cache()  # The variants need the memory.


def copy_tensors(targets: list[torch.Tensor], values: list[torch.Tensor]) -> None:
    for target, value in zip(targets, values, strict=True):
        target.copy_(value.reshape(target.shape))


def keep_larger_error(worst: torch.Tensor, output: torch.Tensor, expected: torch.Tensor) -> None:
    """Copies to `worst` each finite element of `output` that is farther from `expected`."""
    chunk_size = 1 << 26  # Chunks bound the memory that the fp64 differences need.
    for worst_chunk, output_chunk, expected_chunk in zip(
        *(tensor.reshape(-1).split(chunk_size) for tensor in (worst, output, expected)), strict=True
    ):
        is_worse = (output_chunk - expected_chunk).abs() > (worst_chunk - expected_chunk).abs()
        worst_chunk.copy_(
            torch.where(output_chunk.isfinite() & is_worse, output_chunk, worst_chunk)
        )
