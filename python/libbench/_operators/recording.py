"""Runs a step, and says which call each of its kernels belongs to.

Watching an operator slows the host, and can change what PyTorch launches for it. So one run is
watched, the times come from runs that are not, and their kernels are matched by order and name.
"""

import difflib
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from .. import _core
from .._frameworks import cupti, streams
from .calls import Call, Site, intercepting
from .work import Work, work_of

Step = Callable[[], object]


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
    ordinal: int  # among the step's calls of this name from this module


class Watcher:
    def __init__(self) -> None:
        self.seen: list[Seen] = []
        self.on_gpu = False
        self._counts: Counter[tuple[str, str]] = Counter()

    def watch(self, call: Call) -> Any:
        self.note(call, returned := call.run())
        return returned

    def note(self, call: Call, returned: object) -> None:
        dense = [t for t in call.tensors if t.layout == torch.strided and not t.is_nested]
        self.on_gpu |= any(t.is_cuda for t in dense) or getattr(returned, "is_cuda", False)
        layouts = [tuple(t.shape) for t in dense], [t.stride() for t in dense]
        ordinal = self._counts[call.name, call.module]
        self._counts[call.name, call.module] += 1
        dtypes = [t.dtype for t in dense]
        self.seen.append(Seen(call.site, *layouts, dtypes, work_of(call, returned), ordinal))


def record_on_gpu(step: Step, runs: int) -> tuple[list[Seen], list[list[Kernel]]]:
    """Returns the watched calls, and the kernels of the watched run and of `runs` more."""
    watcher = Watcher()

    def labelled(call: Call) -> Any:
        _core.label(str(len(watcher.seen)))
        try:
            returned = call.run()
        finally:
            _core.label("")
        watcher.note(call, returned)
        return returned

    def watched() -> None:
        with intercepting(labelled):
            step()

    streams.refuse_inside_capture(None)
    cupti.load_cupti()
    # Once another thread has launched under CUPTI, it cannot be detached.
    with torch.autograd.set_multithreading_enabled(False):
        recorded = _core.record([watched, *[step] * runs])
    first, *rest = [
        [
            Kernel(name, kind, int(label) if label else None, stream, start_ns, duration_ns)
            for name, kind, label, stream, start_ns, duration_ns in run
        ]
        for run in recorded
    ]
    return watcher.seen, [first, *(attributed(run, first) for run in rest)]


def attributed(run: Sequence[Kernel], watched: Sequence[Kernel]) -> list[Kernel]:
    """Streams may overlap differently from run to run, but each keeps its own order."""
    run, watched = (sorted(kernels, key=lambda k: k.stream) for kernels in (run, watched))
    ours, theirs = [k.name for k in run], [k.name for k in watched]
    blocks: Sequence[tuple[str, int, int, int, int]] = [("equal", 0, len(ours), 0, len(ours))]
    if ours != theirs:
        blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    found = []
    for _, begin, end, their_begin, their_end in blocks:
        owners = [k.call for k in watched[their_begin:their_end]] or [None]
        for i in range(end - begin):
            found.append(run[begin + i]._replace(call=owners[i * len(owners) // (end - begin)]))
    return sorted(found, key=lambda k: k.start_ns)


def record_on_host(step: Step, runs: int) -> tuple[list[Seen], list[list[Kernel]]]:
    """Without a GPU, each call is its own kernel, and is timed by the host's clock."""
    watcher = Watcher()
    recorded: list[list[Kernel]] = []

    def timed(call: Call) -> Any:
        began = time.perf_counter_ns()
        returned = call.run()
        took = time.perf_counter_ns() - began
        if _works(call):
            recorded[-1].append(Kernel(call.name, "kernel", len(watcher.seen), 0, began, took))
        watcher.note(call, returned)
        return returned

    recorded.append([])
    with intercepting(timed):
        step()
    seen = watcher.seen
    for _ in range(runs):
        watcher = Watcher()
        recorded.append([])
        with intercepting(timed):
            step()
    return seen, [recorded[0], *(attributed(run, recorded[0]) for run in recorded[1:])]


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
