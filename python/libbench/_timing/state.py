"""A benchmark's view of one case."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from .. import _core, _ranks
from .._frameworks import pytorch, streams
from .._results.results import Key, Result, from_json
from .body import Body, as_reset, require_function
from .checks import Checks, takes_result
from .errors import describe
from .keywords import Call, Check, Work

if TYPE_CHECKING:
    from typing import Unpack

# A reset or a check that all variants share, or one for each of some of them.
Hooks: TypeAlias = Check | Mapping[Key, Check] | None

_core.watch_collectives(_ranks.watch_collectives)


class Raised:
    """The exceptions from the user's code, by their variant, if they have one, and their message.

    With `exits_cancel`, SystemExit and its kind end the measurement, and not just their variant.
    """

    def __init__(self, exits_cancel: bool = False) -> None:
        self._exits_cancel = exits_cancel
        self.all: dict[tuple[str | None, str], BaseException] = {}

    def noter(self, variant: str | None = None) -> Callable[[BaseException], str]:
        def note(exception: BaseException) -> str:
            message = describe(exception)
            self.all[variant, message] = exception
            if self._exits_cancel and not isinstance(exception, Exception):
                _core.cancel()
            return message

        return note

    def of(self, result: Result) -> dict[str, BaseException]:
        """Those that may concern a result, by their message."""
        variants = result.axes.get("variant"), None
        return {text: e for (variant, text), e in self.all.items() if variant in variants}


class State:
    """What a registered benchmark is given. It calls one of the first four methods, once.

    The first three return a result for each backend and variant. A failure is in its result.
    """

    def __init__(
        self, core: _core.State, raised: Raised | None = None, may_capture: bool = True
    ) -> None:
        self._core = core
        self._may_capture = may_capture
        self._raised = raised or Raised()
        self._pool = pytorch.GraphPool()
        self._checks = Checks()

    def measure(
        self,
        fn: Call,
        *,
        reset: Call | None = None,
        check: Check | None = None,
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

    def _measure(self, fn: Call, reset: Call | None, check: Check | None, work: Work) -> None:
        require_function("fn", fn)
        self._prepare(reset, check, work)
        self._declare(work)
        with self._measuring():
            self._core.measure(self._body(fn, reset, check), self._raised.noter())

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
        for what, given in work.items():
            if isinstance(given, Mapping) and (what == "waits" or given.keys() != fns.keys()):
                raise ValueError(f"{what} must be one value, or have exactly the variants' keys")
        for key, fn in fns.items():
            require_function(f"the variant {key!r}", fn)
            name = variant_name(key)
            note = self._raised.noter(name)
            body = self._body(fn, resets.get(key, shared_reset), checks.get(key, shared_check))
            self._core.variant(name, body, note)
            self._declare({k: v[key] if isinstance(v, Mapping) else v for k, v in work.items()})
            if key in resets:
                self._core.variant_reset(as_reset(resets[key]), note)
            if key in checks:
                self._core.variant_check(self._checks.checking(checks[key]), note)
        with self._measuring():
            sample()

    def _prepare(self, reset: Call | None, check: Check | None, work: Work) -> None:
        for unknown in work.keys() - Work.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        if reset is not None:
            self._core.reset(as_reset(reset), self._raised.noter())
        if check is not None:
            self._core.check(self._checks.checking(check), self._raised.noter())
        if work.get("waits"):
            self._core.waits()

    def _declare(self, work: Mapping[str, Any]) -> None:
        if "items" in work:
            self._core.items(_count("items", work))
        if "bytes_read" in work or "bytes_written" in work:
            self._core.bytes(_count("bytes_read", work), _count("bytes_written", work))
        if "flops" in work:
            self._core.flops(float(work["flops"]), work.get("arithmetic", "fp32"))

    def _body(self, fn: Call, reset: Call | None, check: Check | None) -> Body:
        keeps = check is not None and takes_result(check)
        timed = self._checks.keeping_result(fn, reset) if keeps else fn
        return Body(timed, self._pool, self._may_capture)

    @contextlib.contextmanager
    def _measuring(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._checks.forget()
            self._pool.release()


def variant_name(key: Hashable) -> str:
    return str(key).encode(errors="replace").decode()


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
) -> tuple[Check | None, Mapping[Key, Check]]:
    """Returns the hook that all variants share, and those of single variants."""
    if not isinstance(hooks, Mapping):
        return hooks, {}
    for unknown in hooks.keys() - fns.keys():
        raise ValueError(f"{what} has the key {unknown!r}, which no variant has")
    return None, hooks
