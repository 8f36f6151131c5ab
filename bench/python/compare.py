#!/usr/bin/env python3
"""Prints the Python package's accuracy and speed beside other timers, as medians over processes.

It needs a GPU, libbench, PyTorch, Triton, CuPy and JAX. A peer that is missing is named and left
out.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median, stdev
from typing import Any

from timers import Reading, Tuning, time_calls, tune

# These take turns in each process. Every other peer has a process to itself, since some hold CUPTI.
SIDE_BY_SIDE = ["cold", "Inductor", "cupti"]
OTHER_PEERS = ["do_bench", "do_bench_proton", "FlashInfer", "torch.utils.benchmark"]
SLOW_IMPORTS = ["torch", "triton", "torch._inductor.runtime.benchmarking", "cupy", "jax"]


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """The process is forked from a parent that has made the slow imports, and nothing else."""
    forks = get_context("forkserver")
    forks.set_forkserver_preload(SLOW_IMPORTS)
    with ProcessPoolExecutor(1, forks) as child:
        return child.submit(function, *arguments).result()


def side_by_side(shapes: range) -> tuple[list[Reading], list[Tuning]]:
    return time_calls(SIDE_BY_SIDE), tune(["libbench", "Inductor"], shapes)


def print_table(title: str, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    titles = [title, *columns]
    print()
    for cells in [titles, ["---", *["---:"] * (len(titles) - 1)], *rows]:
        print("|", " | ".join(map(str, cells)), "|")


def print_readings(readings: list[Reading]) -> None:
    timers = list(dict.fromkeys(r.timer for r in readings))
    cells: dict[str, dict[str, list[Reading]]] = {}
    for r in readings:
        cells.setdefault(r.call, {}).setdefault(r.timer, []).append(r)

    def spent_ms(group: list[Reading]) -> float:
        return 1e3 * median(r.spent_s for r in group)

    def cell(group: list[Reading]) -> str:
        times = [r.time_us for r in group]
        spread = f" ± {stdev(times):.2f}" if len(times) > 1 else ""
        return f"{median(times):.2f}{spread} ({spent_ms(group):.1f})"

    rows = [[call, *(cell(by[timer]) for timer in timers)] for call, by in cells.items()]
    typical = [median(spent_ms(by[timer]) for by in cells.values()) for timer in timers]
    rows.append(["median ms for a result", *(f"{ms:.2f}" for ms in typical)])
    print_table("µs per call ± its standard deviation (and ms taken)", timers, rows)

    close = [
        abs(ours.time_us - truth.time_us) <= max(0.4, 0.02 * truth.time_us)
        for by in cells.values()
        for ours, truth in zip(by["cold"], by["cupti"], strict=True)
        if truth.operations == 1
    ]
    print(f"\ncold is within 0.4 µs or 2% of cupti on {sum(close)} of {len(close)} single kernels.")


def print_tunings(tunings: list[Tuning]) -> None:
    by_tuner: dict[str, list[Tuning]] = {}
    for t in tunings:
        by_tuner.setdefault(t.tuner, []).append(t)
    groups = by_tuner.values()
    rows = [
        ["mean seconds for a shape", *(f"{mean(t.spent_s for t in g):.4f}" for g in groups)],
        ["within 1% or 50 ns", *(f"{sum(t.is_right for t in g)} of {len(g)}" for g in groups)],
    ]
    print_table("choosing among 25 configurations", by_tuner, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=30, help="of libbench and Inductor")
    parser.add_argument("--shapes", type=int, default=2, help="to tune for in each of those")
    parser.add_argument("--peers", nargs="*", choices=OTHER_PEERS, default=OTHER_PEERS)
    parser.add_argument("--time-limit", type=float, help="seconds in which those are started")
    args = parser.parse_args()
    if args.processes < 1:
        parser.error("--processes must be at least 1")

    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # The parent must not start CUDA.
    readings, tunings = [], []
    started = time.monotonic()
    for process in range(args.processes):
        shapes = range(process * args.shapes, (process + 1) * args.shapes)
        read, tuned = in_new_process(side_by_side, shapes)
        readings += read
        tunings += tuned
        if args.time_limit and time.monotonic() - started > args.time_limit:
            break
    print(f"{process + 1} processes ran {', '.join(SIDE_BY_SIDE)} side by side.")
    for peer in args.peers:
        try:
            readings += in_new_process(time_calls, [peer])
            if peer == "do_bench":
                tunings += in_new_process(tune, [peer], range(args.shapes))
        except Exception as error:
            print(f"{peer} is left out: {error!r}", file=sys.stderr)
    print_readings(readings)
    print_tunings(tunings)


if __name__ == "__main__":
    main()
