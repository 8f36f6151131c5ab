"""Times the workloads with one of the Python peers, at its defaults, in a process of its own."""

import ctypes
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from record import PROCESS_LIMIT_S, RUN_ORDER, TWELVE, Process

Timer = Callable[[Callable[[], None]], float]  # returns milliseconds

# These take seconds to import, so each process is forked from a parent that has done only that.
SLOW_IMPORTS = ["torch", "triton.testing", "torch._inductor.runtime.benchmarking"]
# Inductor's timer is so quick that its start-up is a large part of the first repetition.
REPETITIONS = {"inductor": 4}


def load_timer(name: str) -> tuple[Timer, str]:
    """Returns the timer and its version."""
    import torch
    import triton.testing

    if name == "inductor":
        from torch._inductor.runtime.benchmarking import benchmarker

        # Inductor's configuration can put a wrapper of do_bench here, so the class is recorded.
        version = f"PyTorch {torch.__version__} {type(benchmarker).__name__}"
        return benchmarker.benchmark_gpu, version
    if name == "flashinfer":
        import cupti  # noqa: F401  Without this, FlashInfer would fall back on events.
        import flashinfer.testing

        times = flashinfer.testing.bench_gpu_time_with_cupti
        return lambda call: float(median(times(call))), f"FlashInfer {flashinfer.__version__}"
    return getattr(triton.testing, name), f"Triton {triton.__version__}"


class Workloads:
    """The reference workloads, from the library that c_interface.cu makes of them."""

    def __init__(self, path: str) -> None:
        import torch
        import triton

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
        """The timer's reading, and the seconds that it took, alone and with the set-up."""
        began = time.perf_counter()
        if not self.library.workload_prepare(name.encode()):
            raise ValueError(f"there is no workload named {name}")
        try:
            prepared = time.perf_counter()
            time_us = 1e3 * timer(self.call)
            timer_s = time.perf_counter() - prepared
            self.check(name)
        finally:
            self.library.workload_prepare(b"")  # frees it while CUDA is still up
        return {"time_us": time_us, "timer_s": timer_s, "whole_s": time.perf_counter() - began}


def measure_here(name: str, library: str) -> Process:
    signal.alarm(PROCESS_LIMIT_S)
    timer, version = load_timer(name)
    workloads = Workloads(library)
    repetitions = [
        {workload: workloads.measure(workload, timer) for workload in RUN_ORDER}
        for _ in range(REPETITIONS.get(name, 1))
    ]
    timer_s = [sum(each[workload]["timer_s"] for workload in TWELVE) for each in repetitions]
    return Process(
        measure_s=sum(repetitions[0][workload]["whole_s"] for workload in TWELVE),
        results_s=median(timer_s[1:] or timer_s),
        times_us={workload: read["time_us"] for workload, read in repetitions[-1].items()},
        version=version,
        details={"repetitions_s": timer_s},
    )


def measure(name: str, library: str) -> Process:
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # The parent must not start CUDA.
    forks = get_context("forkserver")
    forks.set_forkserver_preload(SLOW_IMPORTS)
    with ProcessPoolExecutor(1, forks) as child:
        return child.submit(measure_here, name, library).result()
