"""Measuring in this process: measure, compare and race."""

from __future__ import annotations

import atexit
import contextlib
import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from .. import _core, _ranks
from .._frameworks import cupti, streams
from .._frameworks.streams import HasCudaStream
from .._results.results import Key, Race, Result, Results, from_json
from . import rotation
from .axes import Axes, as_axis_values
from .body import require_function
from .errors import MeasurementError, warn
from .keywords import Call, Check, Work, WorkAndSettings
from .state import Hooks, Raised, State

if TYPE_CHECKING:
    from typing import Unpack

# A daemon thread that was still measuring would abort the interpreter's exit.
atexit.register(_core.stop_other_threads)


def measure(
    fn: Callable[..., object],
    backend: str = "cold",
    *,
    args: Sequence[Any] = (),
    rotate: bool = False,
    stream: HasCudaStream | int | None = None,
    reset: Call | None = None,
    check: Check | None = None,
    name: str | None = None,
    axes: Axes | None = None,
    **keywords: Unpack[WorkAndSettings],
) -> Result:
    """Times `fn(*args)`, which launches on its framework's current stream.

    With `rotate`, the calls take turns on enough copies of the arrays in `args` to keep L2 cold.

    `backend` is "cold", "hot", "cupti", "graph" or "cpu". `reset()` runs untimed before every
    call. `check()`, or `check(result)`, runs after the first call and after one that follows the
    timed ones, and fails the measurement if it returns False. `name` and `axes` tell the result
    from others. `group` keeps ranks in step. The other keywords declare the work of one call, or
    are settings.

    What `fn` raises comes out unchanged. A body that gets no time raises MeasurementError, and a
    time that should not be trusted comes with a MeasurementWarning.
    """
    require_function("fn", fn)
    if not isinstance(args, list | tuple):
        raise TypeError(f"args must be a tuple or a list, not {type(args).__name__}")
    arrays = rotation.arrays_in(args) if rotate else {}
    if rotate and (reset or backend == "cpu" or not arrays):
        raise ValueError("rotate needs a GPU backend and GPU arrays in args, and allows no reset")
    call = functools.partial(fn, *args) if args else fn

    def measured(s: State) -> None:
        timed = rotation.rotating(fn, args, arrays, s._core.copies_to_rotate) if rotate else call
        s._measure(timed, reset, check, run.work)

    run = _Run(name or _name_of(fn), axes, backend, stream, keywords)
    (result,) = run.execute(measured)
    run.require(result)
    warn(_warnings_of(result))
    return result


def compare(
    fns: Mapping[Key, Call],
    backend: str = "cold",
    *,
    stream: HasCudaStream | int | None = None,
    reset: Hooks[Key] = None,
    check: Hooks[Key] = None,
    name: str = "compare",
    axes: Axes | None = None,
    **keywords: Unpack[WorkAndSettings],
) -> Results[Key]:
    """Times several functions interleaved. Each but the first has a `speedup` over the first.

    `reset`, `check` and the work may be dictionaries with the same keys. The rest is as for
    `measure`.
    """
    run = _Run(name, axes, backend, stream, keywords)
    results = run.execute(
        lambda s: s._measure_variants(s._core.compare, fns, reset, check, run.work)
    )
    for result in results:
        run.require(result)
    warn(message for result in results for message in _warnings_of(result))
    return Results(dict(zip(fns, results, strict=True)))


def race(
    fns: Mapping[Key, Call],
    backend: str = "cold",
    *,
    stream: HasCudaStream | int | None = None,
    reset: Hooks[Key] = None,
    check: Hooks[Key] = None,
    name: str = "race",
    axes: Axes | None = None,
    **keywords: Unpack[WorkAndSettings],
) -> Race[Key]:
    """Finds the quickest of many functions, and spends little time on the slow ones.

    A function that raises, or fails its check, drops out with a warning. If all do, the first
    one's error is raised. The rest is as for `compare`.
    """
    run = _Run(name, axes, backend, stream, keywords)
    results = run.execute(lambda s: s._measure_variants(s._core.race, fns, reset, check, run.work))
    dropped = [result for result in results if result.status not in ("ok", "skipped")]
    if len(dropped) == len(results):
        run.require(dropped[0])
    contenders = [r for r in results if r.race and r.race.outcome != "beaten"]
    if any(r.time_kind == "gpu" and not r.gated for r in contenders):
        # A beaten variant may be the one that cost them the gate.
        contenders += [r for r in results if r.warnings and r not in contenders][:1]
    warn(message for result in contenders for message in _warnings_of(result))
    if dropped:
        first = f"{dropped[0].id}: {dropped[0].message}"
        warn([f"dropped: {len(dropped)} of {len(results)} variants got no time, such as {first}"])
    return Race(dict(zip(fns, results, strict=True)))


class _Run:
    """One call of the scheduler, and the exceptions that were raised inside it."""

    def __init__(
        self,
        name: str,
        axes: Axes | None,
        backend: str,
        stream: HasCudaStream | int | None,
        keywords: Mapping[str, Any],
    ) -> None:
        for what, text in {"name": name, "backend": backend}.items():
            if not isinstance(text, str):
                raise TypeError(f"{what} must be a string, not {text!r}")
        given = {key: value for key, value in keywords.items() if value is not None}
        self.work = cast(Work, {k: given.pop(k) for k in Work.__optional_keys__ & given.keys()})
        self._group = given.pop("group", None)
        self._settings = given
        self._name = name
        self._axes = as_axis_values(axes or {})
        self._backend = backend
        self._captures = backend.lower().startswith("graph")
        self._stream = None if stream is None else streams.handle_of(stream)
        self._raised = Raised(exits_cancel=True)

    def execute(self, measure: Callable[[State], None]) -> list[Result]:
        def case(core: _core.State) -> None:
            with self._timed_stream(core):
                measure(State(core, self._raised, self._captures))

        if self._backend != "cpu":
            streams.refuse_inside_capture(self._stream)
            cupti.load_cupti()
        around = Raised(exits_cancel=True)  # These come from the arguments or the stopping rule.
        main = threading.main_thread()
        on_main = threading.current_thread() is main
        described = self._name, self._axes, self._backend, self._settings
        ranks = _ranks.ranks_of(self._group)
        json = _core.measure_case(case, around.noter(), *described, on_main, ranks)
        for exception in self._raised.all.values():
            if not isinstance(exception, Exception):
                raise exception
        for exception in around.all.values():
            raise exception
        results = from_json(*json)
        if not on_main and not main.is_alive() and any(r.cause == "cancelled" for r in results):
            raise SystemExit  # The interpreter is exiting, and this ends the thread in silence.
        return results

    def _timed_stream(self, core: _core.State) -> contextlib.AbstractContextManager[None]:
        handle = self._stream
        if core.has_gpu:
            timed = streams.current_stream() if handle is None else handle
            if self._captures:
                handle = timed  # PyTorch must be on this stream too, even if it was chosen in CuPy.
            core.set_stream(timed)
        return contextlib.nullcontext() if handle is None else streams.using_stream(handle)

    def require(self, result: Result) -> None:
        """Raises unless the result has a time, or was only run for a profiler."""
        if result.status in ("ok", "skipped"):
            return
        raised = self._raised.of(result)
        if result.status == "unsupported":  # An exception may be how a refused capture showed.
            raise MeasurementError(result) from next(reversed(raised.values()), None)
        # Not every exception is the cause: a check may raise while there is no output yet.
        for message, exception in raised.items():
            if message in (result.message or ""):
                raise exception
        raise MeasurementError(result)


def _name_of(fn: Call) -> str:
    while isinstance(fn, functools.partial):
        fn = fn.func
    return str(getattr(fn, "__name__", type(fn).__name__)).strip("<>")


def _warnings_of(result: Result) -> list[str]:
    return [f"{w.code}: {w.message} ({result.id})" for w in result.warnings]
