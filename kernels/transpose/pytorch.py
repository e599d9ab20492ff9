import torch


def forward(input: torch.Tensor) -> torch.Tensor:
    return input.t().clone(memory_format=torch.contiguous_format)
