"""The parts of a result, under the names that they have in a result file."""

import dataclasses
import functools
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Record = TypeVar("Record")


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval, which a single sample does not have."""

    estimate: float
    ci_low: float | None
    ci_high: float | None

    def __float__(self) -> float:
        return float(self.estimate)


@dataclass(frozen=True)
class Timing(Interval):
    """The time of one call. Use the estimate; the rest describe the samples."""

    median: float
    mean: float
    min: float
    max: float
    stddev: float | None


@dataclass(frozen=True)
class Speedup(Interval):
    """The baseline's time over this variant's: above 1 is faster."""

    baseline: str


@dataclass(frozen=True)
class ResultWarning:
    code: str
    message: str


@dataclass(frozen=True)
class Standing:
    outcome: str
    axes: list[str]


@dataclass(frozen=True)
class Metric:
    name: str
    value: float | None
    unit: str


@dataclass(frozen=True)
class Calibration:
    raw_ns: float
    overhead_ns: float
    uncertainty_ns: float


@dataclass(frozen=True)
class DeclaredWork:
    items: int | None
    bytes_read: int | None
    bytes_written: int | None
    flops: float | None
    arithmetic: str | None


@dataclass(frozen=True)
class Rates:
    items_per_s: float | None
    bytes_per_s: float | None
    flops_per_s: float | None
    peak_bandwidth_percent: float | None
    flops_per_byte: float | None


@dataclass(frozen=True)
class Limit:
    by: str
    time_ns: float
    share: float
    launch_ns: float
    memory_ns: float | None
    compute_ns: float | None


@dataclass(frozen=True)
class RankTimes:
    count: int
    time_ns: list[float]


@dataclass(frozen=True)
class Finding:
    code: str
    kernel: str
    evidence: str
    remedy: str
    severity: float


@dataclass(frozen=True)
class MemoryUse:
    allocations: int
    peak_bytes: int


@dataclass(frozen=True)
class Conditions:
    sm_clock_mhz: float | None
    power_w: float | None
    temperature_c: float | None
    energy_j: float | None
    throttle_reasons: list[str] | None


@dataclass(frozen=True)
class LaunchShape:
    grid: list[int]
    block: list[int]
    registers: int
    shared_bytes: int
    cluster: list[int] | None


@dataclass(frozen=True)
class OperationTotal:
    name: str
    kind: str
    count: float
    time_ns: float
    share: float
    shape: LaunchShape | None
    operator: str | None


@dataclass(frozen=True)
class RangeTotal:
    name: str
    count: float
    time_ns: float


@dataclass(frozen=True)
class TimelineEntry:
    name: str
    kind: str
    stream: int
    start_ns: float
    duration_ns: float
    range: str


@dataclass(frozen=True)
class Breakdown:
    """Where one call's time goes, by the GPU's own timestamps."""

    span_ns: float
    busy_ns: float
    idle_ns: float
    operations: list[OperationTotal]
    ranges: list[RangeTotal]
    timeline: list[TimelineEntry]


@functools.cache
def reader(kind: Any) -> Callable[[Any], Any] | None:
    """Returns a function that makes a value of this type from parsed JSON, if that takes one."""
    if get_origin(kind) is types.UnionType:
        return reader(get_args(kind)[0])
    if get_origin(kind) is list and (element := reader(get_args(kind)[0])):
        return lambda values: [None if value is None else element(value) for value in values]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return functools.partial(read_record, kind)
    return float if kind is float else None  # JSON writes a whole number without a point.


def read_record(kind: type[Record], parsed: dict[str, Any]) -> Record:
    """A race makes hundreds of these, and a frozen class's own constructor is slow."""
    record = object.__new__(kind)
    fields = vars(record)
    for name, read in _fields_of(kind):  # type: ignore[arg-type]
        value = parsed[name]  # A number that is not finite is null too.
        fields[name] = read(value) if read and value is not None else value
    return record


@functools.cache
def _fields_of(kind: Any) -> list[tuple[str, Callable[[Any], Any] | None]]:
    return [(name, reader(hint)) for name, hint in get_type_hints(kind).items()]
