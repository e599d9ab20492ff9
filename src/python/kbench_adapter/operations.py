"""Analyzes the operations of one call of a model."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from kbench_adapter.initializers import list_tensors
from kbench_adapter.models import DROPOUT_FUNCTIONS, get_function_name

RECURRENT_FUNCTIONS = ("lstm", "gru", "rnn_tanh", "rnn_relu")
# A function whose name contains one of these strings sums along one dimension of an argument.
REDUCTION_NAME_PARTS = (
    "cum",
    "softmax",
    "mm",
    "matmul",
    "linear",
    "einsum",
    "attention",
    "layer_norm",
)


def estimate_term_count(name: str, inputs: list[torch.Tensor], output: torch.Tensor) -> int:
    """Returns an upper estimate of the number of terms summed for one element of `output`."""
    first_input = inputs[0]
    term_count: int = first_input.numel() // max(1, output.numel())
    if name.startswith("conv") and len(inputs) > 1:
        term_count = inputs[1].numel() // max(1, min(inputs[1].shape[:2]))
    elif name in RECURRENT_FUNCTIONS or any(part in name for part in REDUCTION_NAME_PARTS):
        # A layer norm sums over as many elements as its weight has.
        weight_count = inputs[1].numel() if name == "layer_norm" and len(inputs) > 1 else 1
        term_count = max(weight_count, *(max(tensor.shape, default=1) for tensor in inputs))
    elif "norm" in name and first_input.dim() > 1:
        term_count = first_input.numel() // max(1, first_input.shape[name == "batch_norm"])
    return term_count


class OperationAnalyzer(TorchFunctionMode):  # type: ignore[misc]
    """Collects the properties of a model that determine how it is checked.

    Attributes:
        term_count: The maximum number of terms in one sum.
        has_dropout: Whether dropout was applied at a positive rate.
        uses_cudnn: Whether an operation runs in TF32 on a GPU by default.
    """

    def __init__(self) -> None:
        super().__init__()
        self.term_count = 1
        self.has_dropout = False
        self.uses_cudnn = False

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = get_function_name(function), kwargs or {}
        result = function(*args, **kwargs)
        inputs, outputs = list_tensors((args, kwargs)), list_tensors(result)
        if inputs and outputs:
            self.term_count = max(self.term_count, estimate_term_count(name, inputs, outputs[0]))
        self.uses_cudnn |= name.startswith("conv") or name in RECURRENT_FUNCTIONS
        if name in DROPOUT_FUNCTIONS:
            rate = args[1] if len(args) > 1 else kwargs.get("p", 0)
            is_training = args[2] if len(args) > 2 else kwargs.get("training", kwargs.get("train"))
            self.has_dropout |= bool(is_training and rate > 0)
        self.has_dropout |= kwargs.get("dropout_p", 0) > 0
        return result
