"""A task in KernelBench's format."""

import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x) * torch.sigmoid(x)


def get_inputs() -> list[torch.Tensor]:
    return [torch.rand(1024, 1024)]


def get_init_inputs() -> list[object]:
    return []
