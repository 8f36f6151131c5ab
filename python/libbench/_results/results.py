"""Results, and how they are printed and saved."""

import json
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from .. import _core
from . import records

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, repr=False)
class Result:
    """One body under one backend. The attributes are the keys of a result in the JSON."""

    id: str
    benchmark: str
    axes: dict[str, int | float | str]
    backend: str
    device: int | None
    status: str
    cause: str | None
    message: str | None
    warnings: list[records.ResultWarning]
    time_kind: str | None
    slow_calls: bool
    passes_ns: list[float]
    busy_ns: records.Interval | None
    busy_passes_ns: list[float]
    host_ns: float | None
    ranks: records.RankTimes | None
    speedup: records.Speedup | None
    race: records.Standing | None
    barred_by: str | None
    limit: records.Limit | None
    explained: bool
    findings: list[records.Finding]
    sample_count: int
    discarded_samples: int
    batch: int
    operation_count: int | None
    gated: bool
    isolated: bool
    stop: str | None
    regime: str | None
    calibration: records.Calibration | None
    work: records.DeclaredWork
    rates: records.Rates
    metrics: list[records.Metric]
    counters: list[records.Metric]
    memory: records.MemoryUse | None
    breakdown: records.Breakdown | None
    conditions: records.Conditions
    settings: dict[str, Any]
    wall_s: float
    samples_ns: list[float]
    samples_sm_clock_mhz: list[float]

    _time_ns: records.Timing | None
    _json: str
    _devices_json: str

    @property
    def time_ns(self) -> records.Timing:
        """The time of one call. Raises MeasurementError unless the status is "ok"."""
        if self._time_ns is None:
            from .._timing.errors import MeasurementError

            raise MeasurementError(self)
        return self._time_ns

    def to_dict(self) -> dict[str, Any]:
        """The result as a result file holds it."""
        parsed: dict[str, Any] = json.loads(self._json)
        return parsed

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a result file."""
        save(path, [self])

    def __repr__(self) -> str:
        if self._time_ns is None:
            return f"<Result {self.id}: {self.status}, {self.message}>"
        time = self._time_ns
        text = _core.format_time(time.estimate)
        if time.ci_low is not None and time.ci_high is not None:
            text += f" ±{(time.ci_high - time.ci_low) / 2 / time.estimate:.2%}"
        return f"<Result {self.id}: {', '.join([text, *(w.code for w in self.warnings)])}>"

    def __str__(self) -> str:
        return table([self])

    def _repr_markdown_(self) -> str:
        return _core.markdown(*_document([self]))


class Results(Mapping[Key, Result]):
    """The result of each variant, under its key and in the order given."""

    def __init__(self, results: Mapping[Key, Result]) -> None:
        self._results = dict(results)

    def __getitem__(self, key: Key) -> Result:
        return self._results[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a result file."""
        save(path, self.values())

    def __repr__(self) -> str:
        return table(self.values())

    def _repr_markdown_(self) -> str:
        return _core.markdown(*_document(self.values()))


class Race(Results[Key]):
    """The results of a race. A beaten variant's time is only rough."""

    @property
    def best(self) -> Key:
        """The key of the quickest variant."""
        for key in self._with_outcome("best"):
            return key
        raise LookupError("the race has no winner, because profile=True times nothing")

    @property
    def tied(self) -> list[Key]:
        """The keys of the other variants that may be as quick."""
        return self._with_outcome("tied")

    def _with_outcome(self, outcome: str) -> list[Key]:
        return [key for key, r in self.items() if r.race and r.race.outcome == outcome]


def save(path: str | os.PathLike[str], results: Iterable[Result] | Mapping[Any, Result]) -> None:
    """Writes one result file, as `--json` does. Results are told apart by their `name`."""
    listed = list(results.values() if isinstance(results, Mapping) else results)
    seen = set()
    for result in listed:
        if result.id in seen:
            raise ValueError(f"two results have the id {result.id!r}; give each its own name=")
        seen.add(result.id)
    _core.save(os.fsencode(path), [result._json for result in listed])


def from_json(lines: Iterable[str], devices: str) -> list[Result]:
    results = []
    for line in lines:
        values = json.loads(line)
        values |= {"_time_ns": values["time_ns"], "_json": line, "_devices_json": devices}
        results.append(records.read_record(Result, values))
    return results


def updated(result: Result, **keys: object) -> Result:
    return from_json([json.dumps(result.to_dict() | keys)], result._devices_json)[0]


def renamed(result: Result, name: str) -> Result:
    return updated(result, benchmark=name, id=name + result.id.removeprefix(result.benchmark))


def table(results: Iterable[Result]) -> str:
    return _core.table(*_document(results)).rstrip("\n")


def _document(results: Iterable[Result]) -> tuple[list[str], str]:
    listed = list(results)
    lists = {result._devices_json for result in listed}
    devices = {device["id"]: device for text in lists for device in json.loads(text)}
    return [result._json for result in listed], json.dumps([devices[i] for i in sorted(devices)])
