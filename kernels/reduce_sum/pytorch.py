import torch


def forward(input: torch.Tensor) -> torch.Tensor:
    return input.sum()
