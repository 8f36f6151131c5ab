"""Times workloads with Inductor's and Triton's timers, at their defaults. compare.py runs this.

The imports are slow, so one process serves several timers. They run in the order given.
"""

import argparse
import ctypes
import json
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import triton
import triton.testing

Timer = Callable[[Callable[[], None]], float]  # returns milliseconds

# Inductor's timer is so quick that loading kernels on first use is a large part of one repetition.
# The median of several leaves that out, which is in its favour.
REPETITIONS = {"inductor": 7, "do_bench": 1, "do_bench_cudagraph": 1}


def load_timer(name: str) -> tuple[Timer, str]:
    """Returns the timer and its version."""
    if name != "inductor":
        return getattr(triton.testing, name), f"Triton {triton.__version__}"
    from torch._inductor.runtime.benchmarking import benchmarker  # takes seconds

    # Inductor's configuration can put a wrapper of do_bench here, so the class is recorded.
    return benchmarker.benchmark_gpu, f"PyTorch {torch.__version__} {type(benchmarker).__name__}"


class Workloads:
    """The reference workloads, from the library that c_interface.cu makes of them."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.workload_error.restype = ctypes.c_char_p
        self.library.workload_prepare.restype = ctypes.c_bool
        self.library.workload_call.argtypes = [ctypes.c_void_p]
        self.library.workload_call.restype = None
        # Not counted: the context, and Triton's driver, which compiles a module.
        torch.cuda.synchronize()
        self.check("starting CUDA")
        self.current_stream = triton.runtime.driver.active.get_current_stream

    def check(self, what: str) -> None:
        if error := self.library.workload_error():
            raise RuntimeError(f"{what}: {error.decode()}")

    def call(self) -> None:
        # The stream is looked up in each call, because the graph timer changes it.
        self.library.workload_call(self.current_stream(0))

    def measure(self, name: str, timer: Timer) -> dict[str, float]:
        """The timer's reading, and the seconds that it took with the workload's set-up."""
        started = time.perf_counter()
        if not self.library.workload_prepare(name.encode()):
            raise ValueError(f"there is no workload named {name}")
        try:
            time_us = 1e3 * timer(self.call)
            self.check(name)
        finally:
            self.library.workload_prepare(b"")  # frees it while CUDA is still up
        return {"time_us": time_us, "wall_s": time.perf_counter() - started}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the workloads as a shared library")
    parser.add_argument("output", type=Path)
    parser.add_argument("--timers", nargs="+", choices=list(REPETITIONS), required=True)
    parser.add_argument("--workloads", nargs="+", required=True)
    args = parser.parse_args()

    workloads = Workloads(args.library)
    outcomes: dict[str, dict[str, Any]] = {}
    for name in args.timers:
        started = time.perf_counter()
        try:
            timer, version = load_timer(name)
            repetitions = [
                {workload: workloads.measure(workload, timer) for workload in args.workloads}
                for _ in range(REPETITIONS[name])
            ]
            outcomes[name] = {"version": version, "repetitions": repetitions}
        except Exception:  # the other timers may still work
            outcomes[name] = {"error": traceback.format_exc(limit=-2)}
        outcomes[name]["spent_s"] = time.perf_counter() - started
        args.output.write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main()
