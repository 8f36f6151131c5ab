"""libbench.operators, and what it returns."""

import contextlib
import html
import itertools
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import Any, overload

import torch

from .. import _core
from .._results import records
from .._results.results import Result, from_json, save, updated
from .._timing.body import refuse_lazy, require_function
from . import recording, saving
from .calls import Call, Site, intercepting, same_random_state
from .recording import Kernel, Seen, Step

_RUNS = range(3, 11)
_RECORDING_S = 0.5
_HOST_BOUND_IDLE_SHARE = 0.25
_EMPTY_KERNEL_NS = 1000.0  # at most
_ROWS_SHOWN = 20


@dataclass
class Replacement:
    hits: int = 0


@dataclass(frozen=True, repr=False)
class Operator:
    """The calls of one operator, from one module and with one layout of arguments.

    Kernels that no operator launches have rows under their own names, with no shapes.
    """

    name: str
    module: str
    arguments: str
    shapes: list[tuple[int, ...]]
    strides: list[tuple[int, ...]]
    dtypes: list[torch.dtype]
    calls: int
    share: float
    kernels: list[str]
    time_ns: records.Timing
    limit: records.Limit | None
    _result: Result = field(compare=False)
    _step: Step = field(compare=False)
    _ordinal: int | None = field(compare=False)

    @property
    def gain(self) -> float | None:
        """The share of the step's time that would go if this reached its limit."""
        return self.share * (1 - self.limit.share) if self.limit else None

    def save_task(self, directory: str | os.PathLike[str], max_bytes: int = 1 << 30) -> None:
        """Runs the step once more, and writes the first of these calls as a task for the judge."""
        self._require_call()
        ordinals = itertools.count()
        tasks = []

        def saved(call: Call) -> Any:
            ours = (call.name, call.module) == (self.name, self.module)
            # Shapes may grow from step to step, as in decoding, so the call is found by its place.
            if not ours or next(ordinals) != self._ordinal:
                return call.run()
            tasks.append(saving.Task(call, max_bytes))
            return tasks[0].run()

        with same_random_state(), intercepting(saved):
            self._step()
        if not tasks:
            raise RuntimeError(f"the step no longer calls {self.name} from {self.module!r}")
        tasks[0].write(Path(directory))

    @contextlib.contextmanager
    def replaced_by(self, fn: Callable[..., Any]) -> Iterator[Replacement]:
        """Has `fn` take these calls, with the operator's arguments, and counts them in `hits`."""
        require_function("fn", fn)
        self._require_call()
        replacement, site = Replacement(), Site(self.name, self.module, self.arguments)

        def replaced(call: Call) -> Any:
            if call.name != self.name or call.site != site:
                return call.run()
            replacement.hits += 1
            return fn(*call.args, **call.kwargs)

        with intercepting(replaced):
            yield replacement

    def _require_call(self) -> None:
        if self._ordinal is None:
            raise ValueError(f"{self.name} is launched outside any operator or Triton kernel")

    def __repr__(self) -> str:
        each = _core.format_time(self.time_ns.estimate)
        return f"<{self.name}({self.arguments}): {self.calls} × {each}, {self.share:.1%}>"


@dataclass(frozen=True, repr=False)
class Operators(Sequence[Operator]):
    """A step's operators, largest share first.

    `time_ns` is the time for which the GPU works in a step, `host_ns` is how long the host takes to
    queue one, and `idle_ns` is the rest of the time until it has ended.
    """

    time_ns: records.Timing
    host_ns: float
    idle_ns: float
    _rows: list[Operator]
    _result: Result

    @overload
    def __getitem__(self, index: int) -> Operator: ...
    @overload
    def __getitem__(self, index: slice) -> list[Operator]: ...
    def __getitem__(self, index: int | slice) -> Operator | list[Operator]:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a result file, with a result for the step and one for each operator."""
        save(path, [self._result, *(row._result for row in self._rows)])

    def _summary(self) -> str:
        busy, host, idle = map(
            _core.format_time, [self.time_ns.estimate, self.host_ns, self.idle_ns]
        )
        if self._result.device is None:
            return f"On the CPU, a step takes {host}, and its operators {busy}."
        times = f"The GPU works for {busy} of a step and is idle for {idle}. The host takes {host}."
        if self.idle_ns > _HOST_BOUND_IDLE_SHARE * (self.idle_ns + self.time_ns.estimate):
            return f"The step is host-bound, so a CUDA graph or fewer launches come first. {times}"
        return times

    def _cells(self) -> list[list[str]]:
        titles = "share", "calls", "time", "95% CI", "of limit", "gain", "operator", "module"
        rows = [[*titles, "arguments"]]
        for op in self._rows[:_ROWS_SHOWN]:
            each = op.time_ns
            width = ((each.ci_high or 0) - (each.ci_low or 0)) / 2 / each.estimate
            limit = [f"{op.limit.share:.0%}", f"{op.gain:.1%}"] if op.limit else ["", ""]
            figures = [f"{op.share:.1%}", str(op.calls), _core.format_time(each.estimate)]
            rows.append([*figures, f"±{width:.1%}", *limit, op.name, op.module, op.arguments])
        if rest := self._rows[_ROWS_SHOWN:]:
            totals = [f"{sum(op.share for op in rest):.1%}", str(sum(op.calls for op in rest))]
            rows.append([*totals, "", "", "", "", f"{len(rest)} more", "", ""])
        return rows

    def __repr__(self) -> str:
        rows = [[c if len(c) <= 60 else f"{c[:57]}..." for c in row] for row in self._cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligned = [
            [c.rjust(widths[i]) if i < 6 else c.ljust(widths[i]) for i, c in enumerate(row)]
            for row in rows
        ]
        return "\n".join([self._summary(), "", *("  ".join(row).rstrip() for row in aligned)])

    def _repr_html_(self) -> str:
        rows = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th", *["td"] * len(self)], self._cells(), strict=False)
        ]
        return f"<p>{self._summary()}</p><table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def operators(step: Step) -> Operators:
    """Runs `step()` about a dozen times, and returns its operators by share of the GPU's time.

    A step that does not use the GPU is timed by the host's clock. PyTorch's random state is
    restored afterwards; whatever else the step changes, as an optimiser does, stays changed.
    """
    require_function("step", step)
    with same_random_state():
        refuse_lazy("the step", step())  # It may compile, or start CUDA.
        host_ns, whole_ns = map(min, zip(*(_timed(step) for _ in range(2)), strict=True))
        count = min(max(int(_RECORDING_S * 1e9 / whole_ns), _RUNS[0]), _RUNS[-1])
        watcher, runs = recording.Watcher(), []
        if torch.cuda.is_initialized():
            _, *runs = recording.record_on_gpu(step, count, watcher.note)
        seen, on_gpu = watcher.seen, any(runs)
        if not on_gpu:
            if any(call.on_gpu for call in seen):
                raise RuntimeError("CUPTI saw no work: the step has none, or a profiler has it")
            seen, (_, *runs) = recording.record_on_host(step, count)
    if not all(runs):
        raise ValueError("the step calls no operator that does any work")
    device = torch.cuda.current_device() if on_gpu else None
    rows = _rows(step, seen, runs, device)
    (whole,) = from_json(
        *_core.result_of("step", [], list(map(recording.busy_ns, runs)), device, None, 0)
    )
    busy_ns = whole.time_ns.estimate
    idle_ns = max(0, whole_ns - busy_ns)
    parts = [
        _total(f"{op.name} {op.module}", op.calls, op.calls * op.time_ns.estimate, op.share)
        for op in rows
    ]
    whole = updated(
        whole,
        host_ns=host_ns if on_gpu else None,
        breakdown=_breakdown(parts, busy_ns, idle_ns),
    )
    return Operators(whole.time_ns, host_ns, idle_ns, rows, whole)


def _timed(step: Step) -> tuple[int, int]:
    """The nanoseconds until the step returns, and until the GPU has finished it."""
    synchronize = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    synchronize()
    began = time.perf_counter_ns()
    step()
    returned = time.perf_counter_ns()
    synchronize()
    return returned - began, time.perf_counter_ns() - began


@dataclass
class _Tally:
    seen: Seen | None
    run_ns: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    kernel_ns: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    calls: set[int] = field(default_factory=set)


def _rows(
    step: Step, seen: list[Seen], runs: list[list[Kernel]], device: int | None
) -> list[Operator]:
    tallies: dict[Site, _Tally] = {}
    for number, run in enumerate(runs):
        for kernel, own_ns in zip(run, recording.own_times(run), strict=True):
            call = None if kernel.call is None else seen[kernel.call]
            site = call.site if call else Site(kernel.name, "", "")
            tally = tallies.get(site) or tallies.setdefault(site, _Tally(call))
            tally.run_ns[number] += own_ns
            tally.kernel_ns[kernel.name, kernel.kind].append(own_ns)
            if kernel.call is not None:
                tally.calls.add(kernel.call)

    every_kernel = [times for tally in tallies.values() for times in tally.kernel_ns.values()]
    launch_ns = min([_EMPTY_KERNEL_NS, *map(median, every_kernel)])
    results = {
        site: _result(site, tally, len(runs), device, launch_ns) for site, tally in tallies.items()
    }
    all_ns = sum(calls * result.time_ns.estimate for calls, result in results.values())
    rows = []
    for site, (calls, result) in results.items():
        call = tallies[site].seen
        layout = (call.shapes, call.strides, call.dtypes) if call else ([], [], [])
        rows.append(
            Operator(
                site.name,
                site.module,
                site.arguments,
                *layout,
                calls=calls,
                share=calls * result.time_ns.estimate / all_ns,
                kernels=[name for name, _ in tallies[site].kernel_ns],
                time_ns=result.time_ns,
                limit=result.limit,
                _result=result,
                _step=step,
                _ordinal=call.ordinal if call else None,
            )
        )
    return sorted(rows, key=lambda row: -row.share)


def _result(
    site: Site, tally: _Tally, runs: int, device: int | None, launch_ns: float
) -> tuple[int, Result]:
    launches = sum(map(len, tally.kernel_ns.values()))
    calls = len(tally.calls) or max(1, round(launches / runs))
    samples = [max(tally.run_ns[run] / calls, 1) for run in range(runs)]
    axes = [
        (axis, text)
        for axis, text in [("module", site.module), ("arguments", site.arguments)]
        if text
    ]
    work = tally.seen.work if tally.seen else None
    (result,) = from_json(*_core.result_of(site.name, axes, samples, device, work, launch_ns))
    each_ns, all_calls = fmean(samples), calls * runs
    parts = [
        _total(
            name,
            len(times) / all_calls,
            sum(times) / all_calls,
            sum(times) / all_calls / each_ns,
            kind,
        )
        for (name, kind), times in tally.kernel_ns.items()
    ]
    metrics = [{"name": "calls", "value": calls, "unit": ""}]
    return calls, updated(result, metrics=metrics, breakdown=_breakdown(parts, each_ns, 0))


def _total(
    name: str, count: float, time_ns: float, share: float, kind: str = "kernel"
) -> dict[str, Any]:
    figures = {"count": count, "time_ns": time_ns, "share": share}
    return {"name": name.strip(), "kind": kind, **figures, "shape": None, "operator": None}


def _breakdown(parts: list[dict[str, Any]], busy_ns: float, idle_ns: float) -> dict[str, Any]:
    times = {"span_ns": busy_ns + idle_ns, "busy_ns": busy_ns, "idle_ns": idle_ns}
    return times | {
        "operations": sorted(parts, key=lambda p: -p["time_ns"]),
        "ranges": [],
        "timeline": [],
    }
