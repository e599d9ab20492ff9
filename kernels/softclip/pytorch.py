import torch
from torch.nn.functional import softplus


def forward(input: torch.Tensor, min_val: float, max_val: float, beta: float) -> torch.Tensor:
    return input + softplus(min_val - input, beta) - softplus(input - max_val, beta)
