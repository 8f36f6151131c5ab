"""The raw numbers of a comparison, and their JSON file."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

SPINS = ["spin_2", "spin_10", "spin_100", "spin_1000"]
ONE_KERNEL = ["empty", *SPINS, "copy_1", "copy_16", "copy_512", "fma_4096"]
MULTI_KERNEL = ["chain_2", "chain_6", "chain_20", "reduce_16", "sort_16"]
WORKLOADS = ONE_KERNEL + MULTI_KERNEL
# The time to measure is compared over a fixed set, so that it stays comparable as workloads are
# added. The time spent on the others is subtracted.
BEYOND_TWELVE = ["chain_2", "chain_6"]
TWELVE = [workload for workload in WORKLOADS if workload not in BEYOND_TWELVE]
RUN_ORDER = TWELVE + BEYOND_TWELVE
PROCESS_LIMIT_S = 240


class Unavailable(Exception):
    """A figure could not be had. The message says why."""


@dataclass
class Process:
    """One run of one program."""

    cpu_s: float = 0
    peak_mb: float = 0  # resident memory of the largest process in its tree
    measure_s: float = 0  # from a live CUDA context, with the set-ups; of a suite, the twelve
    results_s: float | None = None  # the same without the timer's start-up and the set-ups
    times_us: dict[str, float] = field(default_factory=dict)  # the tool's headline figures
    version: str | None = None
    device: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # workloads that gave no time


@dataclass
class Record:
    """The processes of each series, and why a series is absent or stopped early."""

    started: str
    series: dict[str, list[Process]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        partial = path.with_name(path.name + ".partial")
        partial.write_text(json.dumps(asdict(self), indent=1) + "\n")
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Record":
        try:
            record = Record(**json.loads(path.read_bytes()))
            raw: Any = record.series
            record.series = {name: [Process(**p) for p in raw[name]] for name in raw}
        except (ValueError, TypeError) as error:
            raise Unavailable(f"{path} is not a file that compare.py wrote: {error}") from error
        return record

    def processes(self, series: str) -> list[Process]:
        if not self.series.get(series):
            raise Unavailable(f"{series} {'failed' if series in self.failures else 'was not run'}")
        return self.series[series]

    def times_us(self, series: str, workload: str) -> list[float]:
        times = [p.times_us[workload] for p in self.processes(series) if workload in p.times_us]
        if not times:
            raise Unavailable(f"{series} gave no time for {workload}")
        return times

    def time_us(self, series: str, workload: str) -> float:
        return statistics.median(self.times_us(series, workload))

    def deviation_us(self, series: str, workload: str) -> float:
        """The standard deviation between processes."""
        times = self.times_us(series, workload)
        if len(times) < 2:
            raise Unavailable(f"a spread needs two processes of {series}")
        return statistics.stdev(times)

    def measure_s(self, series: str, start_up: bool = True) -> list[float]:
        """A process that left work undone would look quick, so it voids the series."""
        processes = self.processes(series)
        if any(p.problems for p in processes):
            raise Unavailable(f"{series} did not time every workload")
        seconds = [p.measure_s if start_up else p.results_s for p in processes]
        if None in seconds:
            raise Unavailable(f"{series} does not tell its start-up apart")
        return [s for s in seconds if s is not None]

    def spread_percent(self, series: str) -> float:
        """The standard deviation between processes over their mean; the median workload's."""
        return 100 * statistics.median(
            self.deviation_us(series, w) / statistics.mean(self.times_us(series, w))
            for w in WORKLOADS
        )
