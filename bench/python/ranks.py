#!/usr/bin/env python3
"""Measures how closely ranks on one machine start their samples. Run it under torchrun or mpirun.

A gate opens at the same instant as a call on the CPU starts, so this needs no GPU.
"""

import os
import time
from statistics import median, quantiles
from typing import Any

import libbench

SAMPLES = 500


def report(starts_by_rank: list[Any], took_s: float) -> None:
    spreads = [(max(each) - min(each)) / 1e3 for each in zip(*starts_by_rank, strict=True)]
    print(
        f"{len(starts_by_rank)} ranks start within {median(spreads):.1f} µs in the median sample, "
        f"and {quantiles(spreads, n=20)[-1]:.1f} µs in 95 of 100. "
        f"A sample takes {took_s / SAMPLES * 1e6:.0f} µs."
    )


def main() -> None:
    if "TORCHELASTIC_RUN_ID" in os.environ:
        import torch.distributed as dist

        dist.init_process_group("gloo")
        group, rank = dist.group.WORLD, dist.get_rank()

        def gathered(own: Any) -> list[Any]:
            dist.all_gather_object(all := [None] * dist.get_world_size(), own)
            return all
    else:
        from mpi4py import MPI

        group, rank, gathered = MPI.COMM_WORLD, MPI.COMM_WORLD.rank, MPI.COMM_WORLD.allgather

    starts: list[int] = []
    result = libbench.measure(
        lambda: starts.append(time.monotonic_ns()),
        "cpu",
        reset=lambda: None,  # Each call is then a sample.
        samples=SAMPLES,
        timeout=60,
        group=group,
    )
    all_starts = gathered(starts[-SAMPLES:])
    if rank == 0:
        report(all_starts, result.wall_s)


if __name__ == "__main__":
    main()
