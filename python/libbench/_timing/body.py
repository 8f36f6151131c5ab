"""The user's functions, as the scheduler calls them: bodies and resets."""

import contextlib
import inspect
from collections.abc import Callable

from .. import _core, _ranks
from .._frameworks import jax, pytorch
from .keywords import Call


class Body:
    """A function that is timed. The scheduler calls `fn` itself, except where it calls this."""

    def __init__(self, fn: Call, pool: pytorch.GraphPool, may_be_captured: bool) -> None:
        self.fn = fn
        self.runtime = 0
        capturer = self._capturer = pytorch.Capturer(pool, may_be_captured)
        self.begin_capture, self.end_capture = capturer.begin, capturer.end

    def __call__(self, calls: int, captured: int) -> None:
        """Makes the calls that are captured on that stream, or else the first one."""
        with self._capturer.capturing(captured) if captured else self._capturer.first_call():
            returned = _core.call(self.fn, calls)
        refuse_lazy("the function", returned)
        self.runtime = jax.runtime_of(returned)

    def has_operators(self) -> bool:
        # Among ranks, a watched call that failed half-way would leave out a collective.
        return pytorch.can_watch_operators() and not self.runtime and _ranks.world() is None

    def call_labelled(self) -> None:
        from .._operators.calls import intercepting, labelled

        # Not every call can be watched, and the time stands without the names.
        with contextlib.suppress(Exception), intercepting(lambda call: labelled(call, call.name)):
            _core.call(self.fn, 1)

    def only_launches(self) -> bool:
        return jax.only_launches(self.fn)


def require_function(what: str, given: Callable[..., object]) -> None:
    if not callable(given):
        raise TypeError(f"{what} must be a function of no arguments, not {type(given).__name__}")


def as_reset(reset: Call) -> Call:
    require_function("reset", reset)
    return lambda: refuse_lazy("reset", reset())


def refuse_lazy(what: str, returned: object) -> None:
    """Calling a generator function or an async one runs none of its code."""
    if inspect.iscoroutine(returned):
        returned.close()  # Python would warn that it was never awaited.
    elif not inspect.isgenerator(returned) and not inspect.isasyncgen(returned):
        return
    raise TypeError(
        f"{what} only returns a {type(returned).__name__} object, whose code never runs; "
        "wrap it in a function that runs it, with list() or asyncio.run()"
    )
