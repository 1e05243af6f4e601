"""Faster float32 matrix products on a CPU."""

import torch
from torch import Tensor


class _OneDnnLinear(torch.nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.to_mkldnn()).to_dense()


def use_onednn(network: torch.nn.Module) -> None:
    """PyTorch's default, MKL, leaves the widest instructions unused on AMD processors."""
    if not torch.backends.mkl.is_available() or not torch.backends.mkldnn.is_available():
        return
    for module in network.modules():
        plain = type(module) is torch.nn.Linear
        if plain and module.weight.is_cpu and module.weight.dtype == torch.float32:
            module.__class__ = _OneDnnLinear
