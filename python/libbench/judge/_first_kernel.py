"""Triton's first kernel in a process pays for finding its compiler and loading its driver."""

import triton
import triton.language as tl


@triton.jit
def nothing(x: tl.tensor) -> None:
    pass
