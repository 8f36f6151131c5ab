"""What one process of compare.py measures. The frameworks are imported only in that process."""

import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import libbench

Call = Callable[[], object]


@dataclass
class Reading:
    call: str
    timer: str
    time_us: float
    spent_s: float
    operations: int | None


@dataclass
class Tuning:
    tuner: str
    spent_s: float
    is_right: bool


def load_peer(name: str) -> Callable[[Call], Any]:
    """A timer at its defaults, which returns milliseconds."""
    import torch.utils.benchmark
    import triton.testing
    from torch._inductor.runtime.benchmarking import benchmarker

    if name == "FlashInfer":
        import cupti  # noqa: F401  Without this, FlashInfer would fall back on events.
        from flashinfer.testing import bench_gpu_time_with_cupti

        return lambda fn: statistics.median(bench_gpu_time_with_cupti(fn))
    if name == "torch.utils.benchmark":
        timer = torch.utils.benchmark.Timer
        return lambda fn: 1e3 * timer("fn()", globals={"fn": fn}).blocked_autorange().median
    peer: Callable[[Call], Any] = (
        benchmarker.benchmark_gpu if name == "Inductor" else getattr(triton.testing, name)
    )
    return peer


def time_calls(timers: list[str]) -> list[Reading]:
    from workloads import calls

    warnings.simplefilter("always", libbench.MeasurementWarning)
    peers = {timer: load_peer(timer) for timer in timers if timer not in ("cold", "cupti")}
    readings = []
    for name, fn in calls():
        fn()
        for timer in timers:
            started = time.perf_counter()
            if timer in peers:
                time_us, operations = 1e3 * float(peers[timer](fn)), None
            else:
                result = libbench.measure(fn, timer)
                time_us, operations = result.time_ns.estimate / 1e3, result.operation_count
            readings.append(
                Reading(name, timer, time_us, time.perf_counter() - started, operations)
            )
    return readings


def tune(tuners: list[str], shapes: range) -> list[Tuning]:
    """`shapes` counts round and round the list of them."""
    import triton
    from workloads import CONFIGS, SHAPES, matmul_call, matmul_kernel

    inductor = load_peer("Inductor")
    key = ["M", "N", "K"]
    decorators = {
        "libbench": libbench.triton.autotune(CONFIGS, key),
        "Inductor": triton.autotune(
            CONFIGS, key, do_bench=lambda fn, quantiles: [inductor(fn)] * 3
        ),
        "do_bench": triton.autotune(CONFIGS, key),
    }
    tunings = []
    for shape in shapes:
        launch = matmul_call(*SHAPES[shape % len(SHAPES)])
        # This also compiles every configuration, for all the tuners.
        calls = {config: launch(matmul_kernel, **config.all_kwargs()) for config in CONFIGS}
        truth = libbench.compare(calls, "cupti", samples=48)
        best_ns = min(result.time_ns.estimate for result in truth.values())
        for name in tuners:
            tuner = decorators[name](matmul_kernel)
            started = time.perf_counter()
            launch(tuner)()
            spent_s = time.perf_counter() - started
            behind_ns = truth[tuner.best_config].time_ns.estimate - best_ns
            tunings.append(Tuning(name, spent_s, behind_ns <= max(0.01 * best_ns, 50)))
    return tunings
