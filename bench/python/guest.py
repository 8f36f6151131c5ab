#!/usr/bin/env python3
"""Prints how soon Ctrl-C stops a measurement, and how much memory many measurements leave behind.

The GPU backends need PyTorch. Run each backend in a process of its own.
"""

import argparse
import os
import random
import signal
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import libbench

Call = Callable[[], object]


def seconds_to_stop(fn: Call, backend: str, delay: float) -> float:
    """Sends Ctrl-C `delay` seconds into a long measurement, and times how long that goes on."""
    # Another process sends the signal, as a terminal does. A thread would wait for the GIL.
    sender = ["sh", "-c", 'sleep "$0" && kill -INT "$PPID"', f"{delay:f}"]
    due = time.monotonic() + delay
    try:
        os.posix_spawnp("sh", sender, os.environ)
        libbench.measure(fn, backend, samples=10**9, timeout=30)
    except KeyboardInterrupt:
        return time.monotonic() - due
    finally:
        os.wait()
    raise SystemExit("Ctrl-C did not stop the measurement")


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def workload(backend: str) -> tuple[Call, dict[str, Callable[[], int]]]:
    """A short call, and a way to read each kind of memory that it could use up."""
    if backend == "cpu":
        return lambda: sum(range(100)), {"host": resident_bytes}

    import torch

    def device_bytes() -> int:
        free, total = torch.cuda.mem_get_info()
        return int(total - free)

    x = torch.ones(1 << 20, device="cuda")
    return lambda: x * 2 + 1, {"host": resident_bytes, "device": device_bytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="cold")
    parser.add_argument("--interrupts", type=int, default=30)
    parser.add_argument("--measurements", type=int, default=10_000)
    options = parser.parse_args()

    # A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore", libbench.MeasurementWarning)
    fn, memories = workload(options.backend)

    def measure(times: int) -> None:
        for _ in range(times):
            libbench.measure(fn, options.backend, samples=2)

    measure(100)  # Caches and pools reach their sizes.
    before = {kind: used() for kind, used in memories.items()}
    measure(options.measurements)
    for kind, used in memories.items():
        grown = (used() - before[kind]) / 1e6
        print(f"{kind} memory grew by {grown:.2f} MB over {options.measurements} measurements")

    # From 1 to 300 ms on a logarithmic scale, so that some fall in the rehearsal and the warm-up.
    draw = random.Random(1)
    delays = [1e-3 * 300 ** draw.random() for _ in range(options.interrupts)]
    taken_ms = [1e3 * seconds_to_stop(fn, options.backend, delay) for delay in delays]
    print(
        f"Ctrl-C took a median of {statistics.median(taken_ms):.1f} ms, "
        f"and at most {max(taken_ms):.1f} ms, in {len(taken_ms)} tries"
    )


if __name__ == "__main__":
    main()
