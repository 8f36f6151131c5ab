"""What the judge says of a candidate."""

import dataclasses
import math
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, Literal, TypeAlias

from .._results.records import Interval

Status: TypeAlias = Literal[
    "passed", "incorrect", "rejected", "compile-error", "runtime-error", "timeout", "invalid-task"
]
LONGEST_REASON = 4000
_TIMES = ("time_ns", "reference_time_ns", "speedup")


@dataclass
class Failure(Exception):
    """Ends the judging of one candidate."""

    status: Status
    reason: str
    mismatch: Literal["shape", "dtype", "values"] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Failure, (self.status, self.reason, self.mismatch)


@dataclass(frozen=True)
class WorkloadVerdict:
    """One set of shapes. It has no times if it failed, or if the task only checks it."""

    name: str
    status: Status
    mismatch: str | None = None
    max_absolute_error: float = 0.0
    max_relative_error: float = 0.0
    time_ns: Interval | None = None
    reference_time_ns: Interval | None = None
    speedup: Interval | None = None
    host_ns: float | None = None
    gated: bool | None = None


@dataclass(frozen=True)
class Verdict:
    """The times are None unless the status is "passed". Of several workloads, they are the
    geometric means."""

    candidate: str
    status: Status
    reason: str
    time_ns: Interval | None = None
    reference_time_ns: Interval | None = None
    speedup: Interval | None = None
    same_operators: bool = False
    task: str = ""
    device: str = ""
    digest: str = ""
    workloads: list[WorkloadVerdict] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The verdict as a line of JSON holds it, without the keys that have no value."""
        return dataclasses.asdict(
            self, dict_factory=lambda d: {k: v for k, v in d if v is not None}
        )

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Verdict":
        workloads = [_read(WorkloadVerdict, each) for each in saved.get("workloads", [])]
        verdict: Verdict = _read(cls, saved | {"workloads": workloads})
        return verdict


def _read(kind: Any, saved: dict[str, Any]) -> Any:
    known = {f.name: saved[f.name] for f in dataclasses.fields(kind) if f.name in saved}
    return kind(**known | {key: Interval(**known[key]) for key in _TIMES if key in known})


def fast_p(verdicts: Iterable[Verdict], p: float) -> float:
    """The share of candidates that passed, and are over `p` times as quick as the reference."""
    return fmean(v.speedup is not None and v.speedup.estimate > p for v in verdicts)


def bounds(interval: Interval) -> tuple[float, float]:
    return interval.ci_low or interval.estimate, interval.ci_high or interval.estimate


def speedup_of(time: Interval, reference: Interval, gated: bool, waited: bool) -> Interval:
    """The two times come from different processes, so the interval allows for their scatter."""

    def half_width(of: Interval) -> float:
        low, high = bounds(of)
        scatter = math.hypot(0.008, 100 / of.estimate) if gated else 0.03 if waited else 0.1
        return math.hypot((high - low) / 2 / of.estimate, 1.96 * scatter)

    ratio = reference.estimate / time.estimate
    factor = math.exp(min(math.hypot(half_width(time), half_width(reference)), 10))
    return Interval(ratio, ratio / factor, ratio * factor)


def overall_times(workloads: Sequence[WorkloadVerdict]) -> dict[str, Any]:
    """The workloads share their processes, so their errors are not taken to cancel."""

    def mean(intervals: list[Interval]) -> Interval:
        rows = [(each.estimate, *bounds(each)) for each in intervals]
        return Interval(*map(geometric_mean, zip(*rows, strict=True)))

    return {key: mean([getattr(w, key) for w in workloads if w.time_ns]) for key in _TIMES}


def describe(exception: BaseException) -> str:
    """The exception's message, and then the innermost lines of the user's code that led to it."""
    ours = str(Path(__file__).parents[1])
    frames = [
        frame
        for frame in traceback.extract_tb(exception.__traceback__)
        if not frame.filename.startswith((ours, "<frozen")) and "-packages/" not in frame.filename
    ]
    lines = traceback.format_exception_only(exception)
    if isinstance(exception, SyntaxError):
        lines.insert(0, lines.pop())  # Python puts the place first, and the message last.
    return shortened("".join(lines + traceback.format_list(frames[-3:])))


def shortened(text: str) -> str:
    text = text.strip().encode(errors="replace").decode()
    half = LONGEST_REASON // 2
    return text if len(text) <= LONGEST_REASON else f"{text[:half]}\n[...]\n{text[-half:]}"
