import torch
from torch.nn.functional import layer_norm


def forward(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, eps: float
) -> torch.Tensor:
    return layer_norm(input, weight.shape, weight, bias, eps)
