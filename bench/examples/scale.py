#!/usr/bin/env python3
"""A registered benchmark. Try --list, --backend all, or --json FILE."""

import torch

import libbench


@libbench.benchmark(axes={"n": [1 << 20, 1 << 24], "dtype": [torch.float16, torch.float32]})
def scale(s: libbench.State, n: int, dtype: torch.dtype) -> None:
    x = torch.ones(n, dtype=dtype, device="cuda")  # set-up: once per case, never timed
    s.measure(lambda: x.mul_(1), bytes_read=x.nbytes, bytes_written=x.nbytes)


libbench.main()
