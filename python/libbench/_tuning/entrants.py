"""The race among a kernel's configurations, whether Triton or Inductor launches them."""

import functools
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from triton import knobs
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.errors import OutOfResources, PTXASError

from .._results.results import Race
from .._timing.keywords import Call, Settings
from .._timing.measure import race

DOES_NOT_COMPILE = (OutOfResources, CompileTimeAssertionFailure, PTXASError)


@dataclass(eq=False)
class Entrant:
    """One configuration, with the arguments of one call."""

    config: Any
    arguments: Mapping[str, Any]
    launch: Call
    grid: Callable[[], Sequence[int]]

    def does_nothing(self) -> bool:
        try:
            return math.prod(self.grid()) <= 0
        except Exception:
            return False  # If the grid is at fault, its launch will raise.


@dataclass(frozen=True)
class Method:
    """How a tuner's races are measured."""

    backend: str
    settings: Settings

    def __str__(self) -> str:
        """This goes into the keys of caches on disk, so it is the same in every process."""
        given = sorted(self.settings.items())
        settings = [(k, getattr(v, "__qualname__", v)) for k, v in given if k != "group"]
        return f"libbench {self.backend} {settings}"


def is_capturing() -> bool:
    """Whether the stream that Triton launches on, which is PyTorch's, is being captured."""
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


def race_entrants(
    tuner: Any, method: Method, entrants: Iterable[Entrant]
) -> tuple[Race[str], Entrant] | None:
    """The results and the winner, unless no entrant compiles. The hooks are those of `tuner`."""
    kernel = tuner.base_fn.__name__
    hooks = _Hooks(tuner)
    named: dict[str, Entrant] = {}
    for number, entrant in enumerate(entrants):
        _say(f"Autotuning kernel {kernel} with config {entrant.config}")
        if _compiles(entrant, hooks):
            name = str(entrant.config)
            named[f"{name} ({number})" if name in named else name] = entrant
    if not named:
        return None

    launches = {name: entrant.launch for name, entrant in named.items()}
    resets = {
        name: functools.partial(hooks.before_call, entrant)
        for name, entrant in named.items()
        if entrant.config.pre_hook or hooks.in_use
    }
    try:
        results = race(launches, method.backend, reset=resets, name=kernel, **method.settings)
    finally:
        hooks.after_call()
    return results, named[results.best]


class _Hooks:
    """Triton's hooks, which also carry out `reset_to_zero` and `restore_value`.

    They run as a reset, outside the timed call. So the hook that follows one call waits until just
    before the next.
    """

    def __init__(self, tuner: Any) -> None:
        self._tuner = tuner
        self._latest: Entrant | None = None
        self.in_use = bool(
            tuner.reset_to_zero
            or tuner.restore_value
            or tuner.user_defined_pre_hook
            or tuner.user_defined_post_hook
        )

    def before_call(self, entrant: Entrant) -> None:
        self.after_call()
        if entrant.config.pre_hook:
            entrant.config.pre_hook(entrant.arguments)
        self._tuner.pre_hook(entrant.arguments)
        self._latest = entrant

    def after_call(self, exception: Exception | None = None) -> None:
        entrant, self._latest = self._latest, None
        if entrant:
            self._tuner.post_hook(entrant.arguments, exception=exception)


def _compiles(entrant: Entrant, hooks: _Hooks) -> bool:
    """Makes a first call. As in Triton, any error but those of a bad configuration is raised."""
    hooks.before_call(entrant)
    try:
        entrant.launch()
    except Exception as exception:
        hooks.after_call(exception)
        if not isinstance(exception, DOES_NOT_COMPILE):
            raise
        _say(f"Autotuning failed with {exception}")
        return False
    hooks.after_call()
    return True


def _say(line: str) -> None:
    if knobs.autotuning.print:
        print(line)
