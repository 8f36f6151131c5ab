#!/usr/bin/env python3
"""Prints what a PyTorch program's launches, replays and memory cost before and after measuring.

The program uses one stream, which is the state that is easiest to spoil. Each figure is the median
over fresh processes.
"""

import argparse
import multiprocessing
import statistics
import time
import warnings
from collections.abc import Callable

import torch

import libbench

Call = Callable[[], object]
Costs = dict[str, float]


def one_process(repeats: int) -> dict[str, Costs]:
    warnings.simplefilter("ignore", libbench.MeasurementWarning)
    x = torch.ones(1024, device="cuda").add_(1)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for _ in range(200):
            x.add_(1)

    def least_us(fn: Call, calls: int, wait: bool) -> float:
        """The host's other work only ever adds to a time, so the quickest of many tries counts."""
        times = []
        for _ in range(40):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                fn()
            if wait:
                torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return 1e6 * min(times) / calls

    def costs() -> Costs:
        free, total = torch.cuda.mem_get_info()
        return {
            "kernel launch, µs": least_us(lambda: x.add_(1), 50, wait=False),
            "graph launch, µs": least_us(graph.replay, 5, wait=False),
            "graph replay, µs": least_us(graph.replay, 5, wait=True),
            "device memory, MiB": (total - free) / 2**20,
        }

    def allocate() -> object:
        return torch.zeros(1 << 26, device="cuda")

    def wait() -> object:
        return x.sum().item()

    variants = {"neg": x.neg, "abs": x.abs}
    actions: dict[str, Call] = {
        "`cold`, `hot`": lambda: [libbench.measure(x.neg, b) for b in ("cold", "hot")],
        "`compare`, `race`": lambda: (libbench.compare(variants), libbench.race(variants)),
        "`graph`, 256 MiB of temporaries": lambda: libbench.measure(allocate, "graph"),
        "its own graph, all three": lambda: [
            libbench.measure(graph.replay, b) for b in ("cold", "hot", "graph")
        ],
        "a call that waits": lambda: libbench.measure(wait),
        "`cupti`": lambda: libbench.measure(x.neg, "cupti"),
    }
    for load_kernel in (x.neg, x.abs, allocate, wait, costs):
        load_kernel()
    torch.cuda.empty_cache()

    found = {"nothing": costs()}
    for name, action in actions.items():
        for _ in range(repeats):
            action()
        found[name] = costs()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3, help="of each kind of measurement")
    options = parser.parse_args()

    # Each is forked with PyTorch imported and CUDA untouched, and they run one after another.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        runs = pool.map(one_process, [options.repeats] * options.processes, chunksize=1)
    columns = list(runs[0]["nothing"])
    print("| after measuring |", " | ".join(columns), "|")
    print("|---|" + "---:|" * len(columns))
    for name in runs[0]:
        medians = [statistics.median(run[name][column] for run in runs) for column in columns]
        print(f"| {name} |", " | ".join(f"{median:.2f}" for median in medians), "|")
    for column in columns:
        worst = max(now[column] / run["nothing"][column] for run in runs for now in run.values())
        print(f"{column}: at most {worst:.3f} times that of before, in any process")


if __name__ == "__main__":
    main()
