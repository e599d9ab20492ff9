import torch


def forward(input: torch.Tensor) -> torch.Tensor:
    return torch.softmax(input, dim=0)
