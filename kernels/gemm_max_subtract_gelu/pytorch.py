import torch
from torch.nn.functional import gelu, linear


def forward(
    x: torch.Tensor, max_dim: int, weight: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    largest = linear(x, weight, bias).max(dim=max_dim, keepdim=True).values
    return gelu(largest - largest.mean(dim=1, keepdim=True))
