"""Registered benchmarks, and the command line that runs them."""

import numbers
import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar, Unpack, overload

from . import _core, _frameworks
from ._errors import describe
from ._keywords import Settings
from ._state import State

Function = TypeVar("Function", bound=Callable[..., object])


@overload
def benchmark(function: Function, /) -> Function: ...
@overload
def benchmark(
    *,
    axes: Mapping[str, Iterable[Any]] | None = None,
    zip: Sequence[str] = (),
    name: str | None = None,
    cpu: bool = False,
    **settings: Unpack[Settings],
) -> Callable[[Function], Function]: ...
def benchmark(
    function: Function | None = None,
    /,
    *,
    axes: Mapping[str, Iterable[Any]] | None = None,
    zip: Sequence[str] = (),
    name: str | None = None,
    cpu: bool = False,
    **settings: Unpack[Settings],
) -> Function | Callable[[Function], Function]:
    """Registers `function(state, **axis_values)` for `libbench.main()` to run.

    Its cases are the product of the axes, except that those named in `zip` advance together. With
    `cpu` it times the host, and needs no GPU. The command line overrides the settings.
    """

    def register(function: Function) -> Function:
        registered = _Benchmark(function, axes or {})
        zips = [list(zip)] if zip else []
        _core.add(
            registered.run,
            describe,
            name or function.__name__,
            list(registered.axes.items()),
            list(registered.objects),
            zips,
            cpu,
            settings,
        )
        return function

    return register if function is None else register(function)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the registered benchmarks with the command line of a C++ program, and exits.

    Cases are measured in a worker, which is this script started again. Keep GPU work inside the
    benchmark functions, and register the same benchmarks each time.
    """
    command = [sys.argv[0], *(sys.argv[1:] if arguments is None else arguments)]
    if not os.path.isfile(getattr(sys.modules["__main__"], "__file__", "")):
        command.insert(1, "--in-process")  # A notebook or a prompt cannot be started again.
    worker = [sys.executable, *sys.orig_argv[1:]]
    _frameworks.load_cupti()
    _flush()
    # Ctrl-C reaches the worker too, and must end it as it ends a C++ one.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        sys.exit(_core.run(list(map(os.fsencode, command)), list(map(os.fsencode, worker))))
    finally:
        if handler is signal.default_int_handler:
            signal.signal(signal.SIGINT, handler)


class _Benchmark:
    """A function with its axes.

    An axis of anything but numbers or strings, such as dtypes or shapes, goes by its values' text.
    The command line can choose among those, but cannot add to them.
    """

    def __init__(self, function: Callable[..., object], axes: Mapping[str, Iterable[Any]]) -> None:
        self.function = function
        self.axes: dict[str, list[int | float | str]] = {}
        self.objects: dict[str, dict[str, Any]] = {}
        for axis, given in axes.items():
            if isinstance(given, str) or not isinstance(given, Iterable):
                raise TypeError(f"the axis {axis!r} must be a list of values, and is {given!r}")
            values = list(given)
            if all(type(value) is str for value in values):
                self.axes[axis] = values
            elif all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values):
                self.axes[axis] = [_plain_number(value) for value in values]
            else:
                labels = [str(getattr(value, "__name__", value)) for value in values]
                self.axes[axis] = list(labels)
                self.objects[axis] = dict(zip(labels, values, strict=True))

    def run(self, core: _core.State) -> None:
        values = {axis: core.axis(axis) for axis in self.axes}
        values |= {axis: by_text[str(values[axis])] for axis, by_text in self.objects.items()}
        try:
            if core.has_gpu:
                with _frameworks.using_stream(core.stream()):
                    self.function(State(core), **values)
            else:
                self.function(State(core), **values)
        finally:
            _flush()  # A later crash must not lose what the function printed.


def _plain_number(value: Any) -> int | float:
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
