"""A softmax over the last dimension, which reads each row once."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(x: tl.tensor, y: tl.tensor, N: tl.constexpr) -> None:
    at = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + at).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers))


def run(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    kernel[(x.numel() // x.shape[-1],)](x, y, x.shape[-1], num_warps=8)
    return y
