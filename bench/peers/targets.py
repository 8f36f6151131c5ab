"""The performance targets, each judged from a record. Times are medians over the processes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import mean, median

from record import MULTI_KERNEL, ONE_KERNEL, SPINS, WORKLOADS, Record, Unavailable

REFERENCE = "cupti"
OTHER_BACKENDS = ["hot", "cupti", "graph"]
SIX_OR_MORE_OPERATIONS = ["chain_6", "chain_20", "sort_16"]
DEVIATION_PROCESSES = 30

Verdict = tuple[bool, str]  # whether the target is met, and the figures that say so


def reference(record: Record) -> Verdict:
    over = [record.time_us(REFERENCE, w) - int(w.removeprefix("spin_")) for w in SPINS]
    return min(over) >= 0 and max(over) <= 1, f"N {min(over):+.2f} to N {max(over):+.2f} µs"


def against_limits(figures: list[tuple[float, str]]) -> Verdict:
    """Judges workloads by the share of its limit that each one uses, and names the worst."""
    figures = sorted(figures, reverse=True)
    outside = [text for used, text in figures if used > 1]
    return not outside, ", ".join(outside) or f"closest to the limit: {figures[0][1]}"


def accuracy(backend: str, names: list[str], us: float, percent: float, record: Record) -> Verdict:
    errors = []
    for name in names:
        truth = record.time_us(REFERENCE, name)
        error = record.time_us(backend, name) - truth
        used = abs(error) / max(us, truth * percent / 100)
        errors.append((used, f"{name} {error:+.2f} µs ({100 * error / truth:+.2f}%)"))
    return against_limits(errors)


def deviation(record: Record) -> Verdict:
    deviations = []
    for name in WORKLOADS:
        times = record.times_us("cold", name)
        if len(times) < DEVIATION_PROCESSES:
            raise Unavailable(f"{len(times)} of {DEVIATION_PROCESSES} processes timed {name}")
        us = record.deviation_us("cold", name)
        percent = 100 * us / mean(times)
        used = min(us / 0.25, percent / (2.5 if name in SIX_OR_MORE_OPERATIONS else 0.8))
        deviations.append((used, f"{name} {us:.2f} µs ({percent:.2f}%)"))
    return against_limits(deviations)


def hot_empty(record: Record) -> Verdict:
    plain = record.time_us("slow-host", "empty")
    change = 100 * (record.time_us("slow-host", "empty_slow_host") / plain - 1)
    return plain <= 2.1 and abs(change) <= 3, f"{plain:.2f} µs; {change:+.1f}%"


def speed(peer: str, factor: float, start_up: bool, record: Record) -> Verdict:
    ours, theirs = record.measure_s("cold", start_up), median(record.measure_s(peer, start_up))
    typical, worst = theirs / median(ours), theirs / max(ours)
    text = f"{typical:.2f}× ({median(ours):.3f} s against {theirs:.3f} s), "
    return typical >= factor, text + f"{worst:.2f}× in the worst of {len(ours)}"


def other_speeds(record: Record) -> Verdict:
    cold = median(record.measure_s("cold"))
    ratios = {backend: median(record.measure_s(backend)) / cold for backend in OTHER_BACKENDS}
    return max(ratios.values()) <= 2, ", ".join(f"{b} {r:.2f}×" for b, r in ratios.items())


def spread(record: Record) -> Verdict:
    ours, theirs = record.spread_percent("cold"), record.spread_percent("nvbench-entropy")
    return ours <= 1.2 * theirs, f"{ours:.3f}% against {theirs:.3f}%"


def after_gemm(record: Record) -> Verdict:
    record.time_us("after-gemm", "gemm_sustained")  # without the GEMM there is nothing to judge
    alone = record.time_us("after-gemm", "fma_4096")
    after = record.time_us("after-gemm", "fma_4096_after_gemm")
    change = 100 * (after / alone - 1)
    return abs(change) <= 1, f"{change:+.2f}% ({after:.1f} µs against {alone:.1f} µs)"


def compile_time(record: Record) -> Verdict:
    bare, minimal = (
        median(p.cpu_s for p in record.processes(f"compile-{file}")) for file in ["bare", "minimal"]
    )
    return minimal <= 2 * bare, f"{minimal / bare:.2f}× ({minimal:.2f} s against {bare:.2f} s)"


def scaling(record: Record) -> Verdict:
    few, many = (median(record.measure_s(f"cases-{count}")) for count in [1000, 10000])
    # One case shows what the program's other libraries take: cuBLAS alone is over 100 MB. A peak
    # is known only for the larger of supervisor and worker, so it is counted twice.
    base, peak = (median(p.peak_mb for p in record.processes(f"cases-{n}")) for n in [1, 10000])
    memory = 2 * (peak - base)
    text = (
        f"{many / few:.1f}× ({many:.2f} s against {few:.2f} s); {memory:.0f} MB more than one case"
    )
    return many <= 12 * few and memory < 300, text


@dataclass
class Target:
    what: str
    limit: str
    series: list[str]
    judge: Callable[[Record], Verdict]


def within(what: str, backend: str, names: list[str], us: float, percent: float) -> Target:
    limit = f"within {us} µs or {percent}% of the reference"
    judge = partial(accuracy, backend, names, us, percent)
    return Target(f"`{backend}`, {what}", limit, [backend, REFERENCE], judge)


def sooner(peer: str, label: str, factor: float, start_up: bool = True) -> Target:
    what = "time to measure the twelve, `cold`" + ("" if start_up else ", without start-up")
    judge = partial(speed, peer, factor, start_up)
    return Target(what, f"{factor}× sooner than {label}", ["cold", peer], judge)


TARGETS = {
    "reference": Target("the reference: `cupti`, `spin_N`", "N to N + 1 µs", ["cupti"], reference),
    "one-kernel": within("the nine one-kernel workloads", "cold", ONE_KERNEL, 0.3, 1),
    "multi-kernel": within("the five multi-kernel workloads", "cold", MULTI_KERNEL, 1.2, 6),
    "graph": within("`spin_N`", "graph", SPINS, 0.15, 0.1),
    "hot": Target(
        "`hot`, `empty`; then with 20 µs of host time",
        "at most 2.1 µs; within 3%",
        ["slow-host"],
        hot_empty,
    ),
    "speed-inductor": sooner("inductor", "Inductor's timer", 3),
    "speed-results": sooner("inductor", "Inductor's timer", 4, start_up=False),
    "speed-nvbench": sooner("nvbench-entropy", "nvbench entropy", 8),
    "other-speeds": Target(
        "the same for `hot`, `cupti`, `graph`",
        "at most 2× `cold`'s",
        ["cold", *OTHER_BACKENDS],
        other_speeds,
    ),
    "deviation": Target(
        f"`cold`, standard deviation over {DEVIATION_PROCESSES} processes",
        "at most 0.25 µs or 0.8%; 2.5% for six or more operations",
        ["cold"],
        deviation,
    ),
    "spread": Target(
        "spread between processes",
        "at most 1.2× nvbench entropy's",
        ["cold", "nvbench-entropy"],
        spread,
    ),
    "after-gemm": Target(
        "`fma_4096` straight after 3 s of GEMM", "within 1% of alone", ["after-gemm"], after_gemm
    ),
    "compile": Target(
        "compiling a minimal benchmark",
        "at most 2× a bare .cu file",
        ["compile-bare", "compile-minimal"],
        compile_time,
    ),
    "scaling": Target(
        "10,000 cases with JSON output",
        "at most 12× the time of 1,000; under 300 MB",
        ["cases-1", "cases-1000", "cases-10000"],
        scaling,
    ),
}
