#!/usr/bin/env python3
"""Measures the judge on a GPU: its pace, its times beside a fresh process's, and KernelBench.

batch   judges one compiled Triton candidate many times, and times it in fresh processes too
levels  judges each KernelBench task against itself, in a seeded random order
"""

import argparse
import importlib.util
import json
import os
import random
import runpy
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median, stdev
from typing import Any

TASK = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x) * 2
def get_inputs():
    return [torch.rand({rows}, 1024)]
def get_init_inputs():
    return []
"""
CANDIDATE = """
import torch, triton, triton.language as tl
@triton.jit
def fused(x, y):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(y + at, 2 * tl.maximum(tl.load(x + at), 0))
class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = torch.empty_like(x)
        fused[(len(x),)](x, y)
        return y
"""
ROWS = [256, 4096, 65536]


def in_new_process(how: str, function: Callable[..., Any], *arguments: Any) -> Any:
    context = get_context(how)
    context.set_forkserver_preload(["torch", "triton"])
    with ProcessPoolExecutor(1, context) as child:
        return child.submit(function, *arguments).result()


def measured_alone(candidate: Path) -> list[float]:
    import torch

    import libbench

    model = runpy.run_path(str(candidate))["ModelNew"]()
    inputs = [torch.rand(rows, 1024, device="cuda") for rows in ROWS]
    return [libbench.measure(lambda x=x: model(x)).time_ns.estimate for x in inputs]  # type: ignore[misc]


def passes_kernelbench(task: str) -> bool:
    """As KernelBench's own batch script does it, with that script's numbers of trials."""
    from kernelbench.eval import eval_kernel_against_ref

    trials = {"num_correct_trials": 5, "num_perf_trials": 100, "measure_performance": True}
    return bool(eval_kernel_against_ref(task, CANDIDATE, backend="triton", **trials).correctness)


def batch(args: argparse.Namespace, folder: Path) -> None:
    from libbench.judge import Judge

    candidate = folder / "candidate.py"
    candidate.write_text(CANDIDATE)
    alone = [in_new_process("forkserver", measured_alone, candidate) for _ in range(args.processes)]
    began = time.monotonic()
    with Judge([0]) as judge:
        print(f"The judge starts in {time.monotonic() - began:.1f} s.")
        for rows, fresh in zip(ROWS, zip(*alone, strict=True), strict=True):
            (task := folder / f"task_{rows}.py").write_text(TASK.format(rows=rows))
            count = args.candidates if rows == ROWS[0] else args.processes
            began = time.monotonic()
            verdicts = [f.result() for f in [judge.submit(task, candidate) for _ in range(count)]]
            each_s = (time.monotonic() - began) / count
            times = [v.time_ns.estimate for v in verdicts if v.time_ns]
            print(f"{rows // 256} MiB: {len(times)} of {count} pass, in {each_s:.3f} s each.")
            for reason in {v.reason for v in verdicts if not v.time_ns}:
                print(f"  {reason}")
            for name, group in {"judged": times, "in fresh processes": fresh}.items():
                if len(group) > 1:
                    print(f"  {name}: {median(group) / 1e3:.2f} ± {stdev(group) / 1e3:.2f} µs")
    if importlib.util.find_spec("kernelbench"):
        began = time.monotonic()
        source = TASK.format(rows=ROWS[0])
        passed = [in_new_process("spawn", passes_kernelbench, source) for _ in range(2)]
        each_s = (time.monotonic() - began) / len(passed)
        print(
            f"KernelBench's harness: {sum(passed)} of {len(passed)} pass, in {each_s:.2f} s each."
        )


def levels(args: argparse.Namespace, folder: Path) -> None:
    from libbench.judge import Judge

    tasks = sorted(task for level in args.folders for task in level.glob("*.py"))
    random.Random(0).shuffle(tasks)
    began = time.monotonic()
    speedups = []
    with Judge([0]) as judge:
        for task in tasks[args.skip :]:
            if time.monotonic() - began > args.time_limit:
                break
            started = time.monotonic()
            verdict = judge.run(task, task)
            speedups.append(verdict.speedup.estimate if verdict.speedup else 0)
            said = f"{speedups[-1]:.3f}" if verdict.speedup else json.dumps(verdict.reason)
            print(f"{task.stem}: {verdict.status}, {said}, {time.monotonic() - started:.1f} s")
    close = sum(abs(speedup - 1) <= 0.03 for speedup in speedups)
    print(f"Of {len(speedups)} tasks, {sum(map(bool, speedups))} pass, and {close} are within 3%.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(required=True)
    step = steps.add_parser("batch")
    step.set_defaults(run=batch)
    step.add_argument("--candidates", type=int, default=100)
    step.add_argument("--processes", type=int, default=30, help="for the comparison of times")
    step = steps.add_parser("levels")
    step.set_defaults(run=levels)
    step.add_argument("folders", nargs="+", type=Path)
    step.add_argument("--skip", type=int, default=0, help="this many tasks, to go on from there")
    step.add_argument("--time-limit", type=float, default=float("inf"), help="seconds")
    args = parser.parse_args()
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # A parent must not start CUDA.
    with tempfile.TemporaryDirectory() as folder:
        args.run(args, Path(folder))


if __name__ == "__main__":
    main()
