#!/usr/bin/env python3
"""Prints the Python package's accuracy and speed beside Triton's and PyTorch's timers.

It needs a GPU, libbench, PyTorch, Triton, CuPy and JAX.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import torch
import triton
import triton.testing
from torch._inductor.runtime.benchmarking import benchmarker
from torch.utils.benchmark import Timer
from workloads import CONFIGS, SHAPES, Call, calls, matmul_call, matmul_kernel

import libbench

T = TypeVar("T")


def libbench_us(fn: Call, backend: str = "cold", **settings: Any) -> float:
    return libbench.measure(fn, backend, **settings).time_ns.estimate / 1e3


def torch_utils_us(fn: Call) -> float:
    return float(1e6 * Timer("fn()", globals={"fn": fn}).blocked_autorange().median)


TIMERS: dict[str, Callable[[Call], float]] = {
    "cold": libbench_us,
    "Inductor": lambda fn: 1e3 * benchmarker.benchmark_gpu(fn),
    "do_bench": lambda fn: 1e3 * triton.testing.do_bench(fn),
    "torch.utils.benchmark": torch_utils_us,
}
TUNERS: dict[str, Callable[[], Any]] = {
    "libbench": lambda: libbench.triton.autotune(CONFIGS, ["M", "N", "K"]),
    "Inductor": lambda: triton.autotune(
        CONFIGS, ["M", "N", "K"], do_bench=lambda fn, quantiles: [benchmarker.benchmark_gpu(fn)] * 3
    ),
    "do_bench": lambda: triton.autotune(CONFIGS, ["M", "N", "K"]),
}


def timed(action: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """What an action returns, and the seconds that it took."""
    started = time.perf_counter()
    returned = action(*arguments)
    return returned, time.perf_counter() - started


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(titles)
    row(["---", *["---:"] * (len(titles) - 1)])


def compare_timers(timers: list[str]) -> None:
    heading("µs per call (and ms taken)", "operations", "cupti", *timers)
    spent: dict[str, list[float]] = {name: [] for name in timers}
    close = []
    for name, fn in calls():
        fn()
        reference = libbench.measure(fn, "cupti")
        reference_us = reference.time_ns.estimate / 1e3
        cells = []
        for timer in timers:
            us, seconds = timed(TIMERS[timer], fn)
            spent[timer].append(seconds)
            cells.append(f"{us:.2f} ({1e3 * seconds:.1f})")
            if timer == "cold" and reference.operation_count == 1:
                close.append(abs(us - reference_us) <= max(0.4, 0.02 * reference_us))
        row([name, reference.operation_count, f"{reference_us:.2f}", *cells])
    row(["median ms taken", "", "", *(f"{1e3 * statistics.median(s):.1f}" for s in spent.values())])
    print(f"\ncold is within 0.4 µs or 2% of cupti on {sum(close)} of {len(close)} single kernels.")


def compare_tuners(tuners: list[str], shapes: int) -> None:
    heading("s to tune (and the choice's distance from the best)", "best, µs", *tuners)
    for shape in SHAPES[:shapes]:
        launch = matmul_call(*shape)
        truth = {}
        for config in CONFIGS:  # This also compiles every configuration, for all the tuners.
            fn = launch(matmul_kernel, **config.all_kwargs())
            truth[config] = libbench_us(fn, "cupti", samples=48)
        best = min(truth.values())
        cells = []
        for name in tuners:
            tuner = TUNERS[name]()(matmul_kernel)
            _, seconds = timed(launch(tuner))
            behind = truth[tuner.best_config] - best
            mark = "" if behind <= max(0.01 * best, 0.05) else ", a miss"
            cells.append(f"{seconds:.3f} (+{behind / best:.1%}{mark})")
        row([" × ".join(map(str, shape)), f"{best:.2f}", *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timers", nargs="*", choices=list(TIMERS), default=list(TIMERS))
    parser.add_argument("--tuners", nargs="*", choices=list(TUNERS), default=list(TUNERS))
    parser.add_argument("--shapes", type=int, default=len(SHAPES), help="how many to tune for")
    args = parser.parse_args()

    warnings.simplefilter("always", libbench.MeasurementWarning)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    if args.timers:
        compare_timers(args.timers)
    if args.tuners:
        compare_tuners(args.tuners, args.shapes)


if __name__ == "__main__":
    main()
