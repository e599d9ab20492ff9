import torch


def forward(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b
