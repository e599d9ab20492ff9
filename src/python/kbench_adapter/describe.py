"""Writes the config of each case of a problem in KernelBench's format.

Usage: python -m kbench_adapter.describe PROBLEM.py OUT.json CASES

CASES is a JSON list. Each case has the `constants` to override, and a `dtype` to cast to or null.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch

from kbench_adapter.case import TORCH_DTYPE_NAMES, get_torch_dtype
from kbench_adapter.decisions import DecisionRecorder
from kbench_adapter.errors import ValidationError, describe_error
from kbench_adapter.initializers import list_model_tensors
from kbench_adapter.inputs import (
    INPUT_FAMILIES,
    SCALARS_NAME,
    RandomInputMode,
    generate_inputs,
    is_numeric,
)
from kbench_adapter.loading import import_file
from kbench_adapter.models import (
    KERNELBENCH_SEED,
    construct_model,
    convert_model,
    flatten_outputs,
    make_converter,
)
from kbench_adapter.operations import OperationAnalyzer
from kbench_adapter.state import StateTracker

# A model raises one of these on the meta device if it reads tensor values.
META_ERRORS = (RuntimeError, NotImplementedError, TypeError, AssertionError)


def get_type_name(dtype: torch.dtype) -> str:
    for name, torch_name in TORCH_DTYPE_NAMES.items():
        if str(dtype).replace("bool", "uint8") == f"torch.{torch_name}":
            return name
    raise ValidationError("signature", f"kbench does not support tensors of dtype {dtype}")


def compute_storage_length(tensor: torch.Tensor) -> int:
    """Returns the number of elements that `tensor` spans, including gaps left by its strides."""
    extents_and_strides = zip(tensor.shape, tensor.stride(), strict=True)
    return int(1 + sum((extent - 1) * stride for extent, stride in extents_and_strides))


def describe_tensor(role: str, tensor: Any) -> dict[str, Any]:
    if not isinstance(tensor, torch.Tensor):
        kind = "outputs" if role == "out" else "inputs"
        raise ValidationError(
            "signature", f"one of Model's {kind} is a {type(tensor).__name__}; expected a tensor"
        )
    shape = list(tensor.shape) or [1]
    if role != "out" and not tensor.is_contiguous():
        shape = [compute_storage_length(tensor)]
    # The reference generates the values, so the distribution only says that they are random.
    return {"role": role, "shape": shape, "type": get_type_name(tensor.dtype), "values": {}}


def describe_inputs(inputs: list[Any], versions: list[int]) -> tuple[dict[str, Any], list[Any]]:
    """Returns the input tensors' configs, read-only ones first, and the arguments' descriptions."""
    tensors = {}
    arguments: list[dict[str, Any]] = []
    for index, (value, version) in enumerate(zip(inputs, versions, strict=True)):
        if not torch.is_tensor(value) and (value is None or isinstance(value, (int, float, str))):
            arguments.append({"value": value})
            continue
        role = "in" if getattr(value, "_version", 0) == version else "inout"
        tensors[f"input{index}"] = describe_tensor(role, value)
        arguments.append(
            {
                "tensor": f"input{index}",
                "shape": value.shape,
                "strides": value.stride(),
                "bool": value.dtype == torch.bool,
            }
        )
    if not tensors:
        raise ValidationError("signature", "get_inputs() returns no tensor")
    if scalar_count := sum(map(is_numeric, inputs)):
        tensors[SCALARS_NAME] = describe_tensor(
            "in", torch.empty(scalar_count, dtype=torch.float64)
        )
    return dict(sorted(tensors.items(), key=lambda item: item[1]["role"])), arguments


def convert_input(value: Any, device: str, dtype: torch.dtype | None) -> Any:
    """Preserves the strides of `value`, which Tensor.to does only for a dense tensor."""
    if not torch.is_tensor(value):
        return value
    converted = make_converter(device, dtype)(
        value.as_strided([compute_storage_length(value)], [1])
    )
    return converted.as_strided(value.shape, value.stride())


def describe_on_device(
    device: str, problem: Any, original_inputs: list[Any], dtype_name: str | None
) -> dict[str, Any]:
    with torch.device(device):
        model = construct_model(problem.Model, problem, KERNELBENCH_SEED)
    float_dtypes = [
        tensor.dtype
        for tensor in [*original_inputs, *model.parameters()]
        if torch.is_tensor(tensor) and tensor.is_floating_point()
    ]
    native_type_name = get_type_name(float_dtypes[0]) if float_dtypes else "f32"
    cast_type_name = None if dtype_name in (None, native_type_name) else dtype_name
    dtype = get_torch_dtype(cast_type_name) if cast_type_name else None
    convert_model(model, make_converter(device, dtype))
    inputs = [convert_input(value, device, dtype) for value in original_inputs]
    versions = [getattr(value, "_version", 0) for value in inputs]

    def run_model() -> tuple[list[Any], OperationAnalyzer, bool, dict[str, Any]]:
        tracker = StateTracker(model)
        with (
            torch.device(device),
            OperationAnalyzer() as analyzer,
            DecisionRecorder(False) as recorder,
        ):
            returned = model(*inputs)
        return flatten_outputs(returned), analyzer, bool(recorder.decisions), tracker.list_changes()

    outputs, analyzer, has_decisions, state_changes = run_model()
    dropout_rates = [getattr(module, "dropout", 0) for module in model.modules()]
    if analyzer.has_dropout or any(isinstance(rate, float) and rate > 0 for rate in dropout_rates):
        model.eval()
        outputs, analyzer, has_decisions, eval_state_changes = run_model()
        state_changes = eval_state_changes | state_changes

    tensors, arguments = describe_inputs(inputs, versions)
    tensors.update({f"output{i}": describe_tensor("out", value) for i, value in enumerate(outputs)})
    if all(tensor["role"] == "in" for tensor in tensors.values()):
        raise ValidationError("signature", "Model returns no tensor and updates no input")
    parameters = [
        (name, tensor)
        for name, role, tensor in list_model_tensors(model)
        if role != "attribute" and tensor.is_floating_point()
    ]
    return {
        "config": {
            "tensors": tensors,
            "entries": {"solve": list(tensors)},
            "families": {family.name: {} for family in INPUT_FAMILIES},
        },
        "native_dtype": native_type_name,
        "model": {
            "inputs": arguments,
            "cast": cast_type_name,
            "training": model.training,
            "disables_dropout": analyzer.has_dropout,
            "state": state_changes,
            "has_decisions": has_decisions,
            "uses_cudnn": analyzer.uses_cudnn,
            "term_count": analyzer.term_count,
            # Vectors come first, because solutions omit them most often.
            "parameter_names": [
                name
                for name, tensor in sorted(parameters, key=lambda item: item[1].squeeze().dim() > 1)
            ],
        },
    }


def describe_case(path: Path, case: dict[str, Any]) -> dict[str, Any]:
    problem = import_file(path, "kbench_problem", case["constants"])
    for name in ("Model", "get_inputs", "get_init_inputs"):
        if not hasattr(problem, name):
            raise ValidationError(
                "signature",
                f"the file defines no {name}, so it is not a problem; name a problem first",
            )

    def make_inputs(device: str) -> list[Any]:
        return generate_inputs(problem, device, KERNELBENCH_SEED, RandomInputMode(None))

    # The meta device allocates no memory, but a problem that reads tensor values needs the CPU.
    try:
        inputs = make_inputs("meta")
    except META_ERRORS:
        inputs = make_inputs("cpu")
    try:
        return describe_on_device("meta", problem, inputs, case["dtype"])
    except META_ERRORS:
        return describe_on_device("cpu", problem, make_inputs("cpu"), case["dtype"])


def main() -> None:
    path, output_path, cases = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
    del sys.argv[1:]
    torch.set_grad_enabled(False)
    description: dict[str, Any]
    try:
        description = {"cases": [describe_case(path, case) for case in cases]}
    except Exception as error:
        description = {"error": describe_error(error)[1]}
    output_path.write_text(json.dumps(description))


if __name__ == "__main__":
    main()
