"""Runs a step, and says which call each of its kernels belongs to.

Watching an operator slows the host, and can change what PyTorch launches for it. So one run is
watched, the times come from runs that are not, and their kernels are matched by order and name.
"""

import itertools
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch

from .. import _core
from .._frameworks import cupti, streams
from . import profiler
from .calls import Call, Site, intercepting, is_dense, labelled
from .work import Work, work_of

Step = Callable[[], object]
_LONGEST_DIFFERENCE = 32  # kernels


class Kernel(NamedTuple):
    """A kernel, a copy or a memset. `call` is its place among the watched calls, if it has one."""

    name: str
    kind: str
    call: int | None
    stream: int
    start_ns: float
    duration_ns: float


@dataclass(frozen=True)
class Seen:
    """One watched call, without its tensors."""

    site: Site
    shapes: list[tuple[int, ...]]
    strides: list[tuple[int, ...]]
    dtypes: list[torch.dtype]
    work: Work | None
    on_gpu: bool
    ordinal: int  # among the step's calls of this name from this module


class Watcher:
    def __init__(self) -> None:
        self.seen: list[Seen] = []
        self._first: dict[Site, Seen] = {}
        self._counts: Counter[tuple[str, str]] = Counter()

    def note(self, call: Call, returned: object) -> None:
        # A row takes its shapes and its work from its first call.
        if (site := call.site) not in self._first:
            dense = list(filter(is_dense, call.tensors))
            layouts = [tuple(t.shape) for t in dense], [t.stride() for t in dense]
            work, on_gpu = work_of(call, returned), any(t.is_cuda for t in dense)
            self._first[site] = Seen(site, *layouts, [t.dtype for t in dense], work, on_gpu, 0)
        self.seen.append(replace(self._first[site], ordinal=self._counts[call.name, call.module]))
        self._counts[call.name, call.module] += 1


def record_on_gpu(step: Step, runs: int, note: Callable[[Call, Any], None]) -> list[list[Kernel]]:
    """Returns the kernels of the watched run and of `runs` more. `note` hears of each call."""
    numbers = itertools.count()

    def watched(label: Callable[[Call, str], Any]) -> None:
        def noted(call: Call) -> Any:
            returned = label(call, str(next(numbers)))
            note(call, returned)
            return returned

        with intercepting(noted):
            step()

    def number_in(ranges: str) -> int | None:
        return int(found[1]) if (found := re.match(r"#(\d+)", ranges)) else None

    streams.refuse_inside_capture(None)
    cupti.load_cupti()
    # Once another thread has launched under CUPTI, it cannot be detached.
    with torch.autograd.set_multithreading_enabled(False):
        recorded = _core.record([lambda: watched(labelled), *[step] * runs]) or [
            profiler.record(lambda: watched(profiler.labelled), has_labels=True),
            *(profiler.record(step, has_labels=False) for _ in range(runs)),
        ]
    first, *rest = [
        [
            Kernel(name, kind, number_in(ranges), stream, start_ns, duration_ns)
            for name, kind, ranges, stream, start_ns, duration_ns in run
        ]
        for run in recorded
    ]
    return [first, *(attributed(run, first) for run in rest)]


def attributed(run: Sequence[Kernel], watched: Sequence[Kernel]) -> list[Kernel]:
    """Streams may overlap differently from run to run, but each keeps its own order."""
    run, watched = (sorted(kernels, key=lambda k: k.stream) for kernels in (run, watched))
    ours, theirs = [k.name for k in run], [k.name for k in watched]
    found: list[Kernel] = []
    at = 0
    while (begin := len(found)) < len(run):
        count, their_count = _next_stretch(ours, begin, theirs, at)
        owners = [k.call for k in watched[at : at + their_count]] or [None]
        for i, kernel in enumerate(run[begin : begin + count]):
            found.append(kernel._replace(call=owners[i * len(owners) // count]))
        at += their_count
    return sorted(found, key=lambda k: k.start_ns)


def _next_stretch(ours: list[str], i: int, theirs: list[str], j: int) -> tuple[int, int]:
    """How many kernels of each run go together from here: one, or the fewest after which the runs
    agree again. Looking further ahead would match one layer with another."""
    if ours[i : i + 1] != theirs[j : j + 1]:
        for skipped in range(1, _LONGEST_DIFFERENCE):
            for count in range(skipped + 1):
                a, b = i + count, j + skipped - count
                if a <= len(ours) and ours[a : a + 2] == theirs[b : b + 2]:
                    return count, skipped - count
    return 1, 1


def record_on_host(step: Step, runs: int) -> tuple[list[Seen], list[list[Kernel]]]:
    """Without a GPU, each call is its own kernel, and is timed by the host's clock."""

    def one_run(note: Callable[[Call, Any], None]) -> list[Kernel]:
        kernels, numbers = [], itertools.count()

        def timed(call: Call) -> Any:
            began = time.perf_counter_ns()
            returned = call.run()
            took = time.perf_counter_ns() - began
            number = next(numbers)
            if _works(call):
                kernels.append(Kernel(call.name, "kernel", number, 0, began, took))
            note(call, returned)
            return returned

        with intercepting(timed):
            step()
        return kernels

    watcher = Watcher()
    first = one_run(watcher.note)
    rest = [one_run(lambda _call, _returned: None) for _ in range(runs)]
    return watcher.seen, [first, *(attributed(run, first) for run in rest)]


def _works(call: Call) -> bool:
    """Views, allocations and the profiler's marks would launch nothing on a GPU."""
    is_view = call.operator and call.operator.is_view
    return not is_view and not re.match(r"profiler::|aten::(_unsafe_view|(new_)?empty)", call.name)


def own_times(run: Sequence[Kernel]) -> list[float]:
    """Under dependent launch a kernel starts early, and is charged only from the last one's end."""
    reached: dict[int, float] = {}
    times = []
    for kernel in run:
        end, before = kernel.start_ns + kernel.duration_ns, reached.get(kernel.stream, 0)
        times.append(kernel.duration_ns if end <= before else end - max(kernel.start_ns, before))
        reached[kernel.stream] = max(end, before)
    return times


def busy_ns(run: Sequence[Kernel]) -> float:
    """The time for which anything ran."""
    busy = reached = 0.0
    for kernel in run:
        end = kernel.start_ns + kernel.duration_ns
        busy += max(0, end - max(kernel.start_ns, reached))
        reached = max(reached, end)
    return busy
