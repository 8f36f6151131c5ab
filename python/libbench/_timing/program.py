"""Registered benchmarks, and the command line that runs them."""

from __future__ import annotations

import inspect
import os
import signal
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from .. import _core, _ranks
from .._frameworks import cupti, streams
from .axes import is_number, label_of, plain_number
from .errors import describe
from .keywords import Settings
from .state import State

if TYPE_CHECKING:
    from typing import Unpack

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS_OF_A_RUN = {
    "counters": "--counters",
    "timeline": "--trace",
    "profile": "--profile",
    "group": "main(group=...)",
}


@overload
def benchmark(function: Function, /) -> Function: ...
@overload
def benchmark(
    *,
    axes: Mapping[str, Iterable[Any]] | None = None,
    zip: Sequence[str] = (),
    name: str | None = None,
    cpu: bool = False,
    backend: str | None = None,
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
    backend: str | None = None,
    **settings: Unpack[Settings],
) -> Function | Callable[[Function], Function]:
    """Registers `function(state, **axis_values)` for `libbench.main()` to run.

    Its cases are the product of the axes, except that those named in `zip` advance together. With
    `cpu` it times the host, and needs no GPU. The command line overrides `backend` and settings.
    """
    if isinstance(zip, str):
        raise TypeError(f"zip must be a list of the names of axes, and is {zip!r}")
    for keyword in settings.keys() & _OPTIONS_OF_A_RUN.keys():
        raise TypeError(f"{keyword} is chosen for a whole run, with {_OPTIONS_OF_A_RUN[keyword]}")

    def register(function: Function) -> Function:
        if not callable(function):
            raise TypeError(f"a benchmark must be a function, not {function!r}; try name=")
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
            [backend] if backend else [],
            settings,
        )
        return function

    return register if function is None else register(function)


def main(arguments: Sequence[str] | None = None, *, group: Any = None) -> NoReturn:
    """Runs the registered benchmarks with the command line of a C++ program, and exits.

    Cases are measured in a worker, which is this script started again. Keep GPU work inside the
    benchmark functions, and register the same benchmarks each time.

    The ranks of `group`, by default those that torch.distributed has started, run in step and
    without workers, and the first of them reports.
    """
    command = [sys.argv[0], *(sys.argv[1:] if arguments is None else arguments)]
    if not os.path.isfile(getattr(sys.modules["__main__"], "__file__", "")):
        command.insert(1, "--in-process")  # A notebook or a prompt cannot be started again.
    worker = [sys.executable, *sys.orig_argv[1:]]
    cupti.load_cupti()
    # Ctrl-C reaches the worker too, and must end it as it ends a C++ one.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        ranks = _ranks.ranks_of(_ranks.world() if group is None else group)
        files = _encoded(_source_files())
        sys.exit(_core.run(_encoded(command), _encoded(worker), files, _flush, ranks))
    finally:
        if handler is signal.default_int_handler:
            signal.signal(signal.SIGINT, handler)


def _encoded(words: Iterable[str]) -> list[bytes]:
    return [*map(os.fsencode, words)]


def _source_files() -> set[str]:
    """The script and the modules that it has imported, but for those that are installed."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    installed = tuple(os.path.join(folder, "") for folder in folders)
    # Asking a lazy module for an attribute would import it.
    files = {
        name: inspect.getattr_static(module, "__file__", None)
        for name, module in sys.modules.copy().items()
    }
    paths = {name: file for name, file in files.items() if isinstance(file, str)}
    return {
        path
        for name, path in paths.items()
        if name == "__main__" or (path.endswith(".py") and not path.startswith(installed))
    }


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
            # The order of a set differs from one process to the next.
            if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
                raise TypeError(f"the axis {axis!r} must be a list of values, and is {given!r}")
            values = list(given)
            if all(type(value) is str for value in values):
                self.axes[axis] = values
            elif all(map(is_number, values)):
                self.axes[axis] = [plain_number(value) for value in values]
            else:
                self.axes[axis] = [label_of(value) for value in values]
                self.objects[axis] = _by_label(axis, values)

    def run(self, core: _core.State) -> None:
        values = {axis: core.axis(axis) for axis in self.axes}
        values |= {axis: by_text[str(values[axis])] for axis, by_text in self.objects.items()}
        try:
            if core.has_gpu:
                with streams.using_stream(core.stream()):
                    self.function(State(core), **values)
            else:
                self.function(State(core), **values)
        finally:
            _flush()  # A later crash must not lose what the function printed.


def _by_label(axis: str, values: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for value in values:
        label = label_of(value)
        first = found.setdefault(label, value)
        if " at 0x" in label:
            fault = f"{label!r} holds an address, which differs in each process"
        elif first is not value and (first == value) is not True:
            fault = f"two of them are {label!r}"
        else:
            continue
        raise ValueError(
            f"the values of the axis {axis!r} go by their text, and {fault}; "
            "make it an axis of names, and look the values up"
        )
    return found


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
