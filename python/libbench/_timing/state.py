"""A benchmark's view of one case."""

import contextlib
import functools
import gc
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeAlias, Unpack

from .. import _core
from .._frameworks import pytorch, streams
from .._results.results import Key, Result, from_json
from .errors import describe
from .keywords import Call, Work

# A reset or a check that all variants share, or one for each of some of them.
Hooks: TypeAlias = Call | Mapping[Key, Call] | None


class Raised:
    """The latest exception from each variant, and under None that from anything else.

    With `exits_cancel`, SystemExit and its kind end the measurement, and not just their variant.
    """

    def __init__(self, exits_cancel: bool = False) -> None:
        self._exits_cancel = exits_cancel
        self.by_variant: dict[str | None, BaseException] = {}

    def noter(self, variant: str | None = None) -> Callable[[BaseException], str]:
        def note(exception: BaseException) -> str:
            self.by_variant[variant] = exception
            if self._exits_cancel and not isinstance(exception, Exception):
                _core.cancel()
            return describe(exception)

        return note


class State:
    """What a registered benchmark is given. It calls one of the first four methods, once.

    The first three return a result for each backend and variant. A failure is in its result.
    """

    def __init__(self, core: _core.State, raised: Raised | None = None) -> None:
        self._core = core
        self._raised = raised or Raised()
        self._pool = pytorch.GraphPool()

    def measure(
        self,
        fn: Call,
        *,
        reset: Call | None = None,
        check: Call | None = None,
        **work: Unpack[Work],
    ) -> list[Result]:
        """Times `fn()`, as `libbench.measure` does."""
        self._measure(fn, reset, check, work)
        return from_json(*self._core.results())

    def compare(
        self,
        fns: Mapping[Key, Call],
        *,
        reset: Hooks[Key] = None,
        check: Hooks[Key] = None,
        **work: Unpack[Work],
    ) -> list[Result]:
        """Times variants interleaved, as `libbench.compare` does."""
        self._measure_variants(self._core.compare, fns, reset, check, work)
        return from_json(*self._core.results())

    def race(
        self,
        fns: Mapping[Key, Call],
        *,
        reset: Hooks[Key] = None,
        check: Hooks[Key] = None,
        **work: Unpack[Work],
    ) -> list[Result]:
        """Finds the quickest variant, as `libbench.race` does."""
        self._measure_variants(self._core.race, fns, reset, check, work)
        return from_json(*self._core.results())

    def skip(self, reason: str) -> None:
        """Reports the case as skipped. Return afterwards."""
        self._core.skip(reason)

    def metric(self, name: str, value: float, unit: str = "") -> None:
        """Adds a figure of your own to the results, before or after measuring."""
        self._core.metric(name, float(value), unit)

    @property
    def device(self) -> int:
        """The ordinal of the current CUDA device."""
        return self._core.device()

    @property
    def stream(self) -> streams.Stream:
        """The stream that is timed. It is PyTorch's and CuPy's current one."""
        return streams.Stream(self._core.stream())

    def _measure(self, fn: Call, reset: Call | None, check: Call | None, work: Work) -> None:
        self._prepare(reset, check, work)
        with self._measuring():
            self._core.measure(_callable("fn", fn), self._guarded(fn), self._raised.noter())

    def _measure_variants(
        self,
        sample: Callable[[], None],
        fns: Mapping[Key, Call],
        reset: Hooks[Key],
        check: Hooks[Key],
        work: Work,
    ) -> None:
        if not isinstance(fns, Mapping):
            raise TypeError(f"the variants must be a dictionary of functions, and are {fns!r}")
        if not fns:
            raise ValueError("there are no variants")
        if len({variant_name(key) for key in fns}) != len(fns):
            raise ValueError(
                "the variants are named by their keys' text, and two keys have the same"
            )
        shared_reset, resets = _split_hooks("reset", reset, fns)
        shared_check, checks = _split_hooks("check", check, fns)
        self._prepare(shared_reset, shared_check, work)
        for key, fn in fns.items():
            name = variant_name(key)
            note = self._raised.noter(name)
            self._core.variant(name, _callable(f"the variant {key!r}", fn), self._guarded(fn), note)
            if key in resets:
                self._core.variant_reset(_callable("reset", resets[key]), note)
            if key in checks:
                self._core.variant_check(_callable("check", checks[key]), note)
        with self._measuring():
            sample()

    def _prepare(self, reset: Call | None, check: Call | None, work: Work) -> None:
        for unknown in work.keys() - Work.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        if reset is not None:
            self._core.reset(_callable("reset", reset), self._raised.noter())
        if check is not None:
            self._core.check(_callable("check", check), self._raised.noter())
        if "items" in work:
            self._core.items(_count("items", work))
        if "bytes_read" in work or "bytes_written" in work:
            self._core.bytes(_count("bytes_read", work), _count("bytes_written", work))
        if "flops" in work:
            self._core.flops(float(work["flops"]), work.get("arithmetic", "fp32"))
        if work.get("waits"):
            self._core.waits()

    def _guarded(self, fn: Call) -> Callable[[int, int], None]:
        return functools.partial(_call_guarded, fn, self._pool)

    @contextlib.contextmanager
    def _measuring(self) -> Iterator[None]:
        """A collection can outlast the gate, and a finaliser can break a capture."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
            self._pool.release()


def variant_name(key: Hashable) -> str:
    return str(key).encode(errors="replace").decode()


def _callable(what: str, given: Call) -> Call:
    if not callable(given):
        raise TypeError(f"{what} must be a function of no arguments, not {type(given).__name__}")
    return given


def _count(name: str, work: Mapping[str, Any]) -> int:
    given = work.get(name, 0)
    whole = isinstance(given, float) and given.is_integer()
    try:
        count = int(given) if whole else operator.index(given)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {given!r}") from None
    if not 0 <= count < 2**64:
        raise ValueError(f"{name} must be from 0 to 2**64, not {given!r}")
    return count


def _split_hooks(
    what: str, hooks: Hooks[Key], fns: Mapping[Key, Call]
) -> tuple[Call | None, Mapping[Key, Call]]:
    """Returns the hook that all variants share, and those of single variants."""
    if not isinstance(hooks, Mapping):
        return hooks, {}
    for unknown in hooks.keys() - fns.keys():
        raise ValueError(f"{what} has the key {unknown!r}, which no variant has")
    return None, hooks


def _call_guarded(fn: Call, pool: pytorch.GraphPool, calls: int, captured: int) -> None:
    """Makes the calls that are captured on that stream, or else the first one."""
    with pool.capturing(captured) if captured else pytorch.backward_on_this_thread():
        _core.call(fn, calls)
