"""A replacement for `triton.autotune` that races the configurations."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from ._results.results import Race
from ._timing.keywords import Call, Settings
from ._timing.measure import race

__all__ = ["Autotuner", "autotune"]

_DOES_NOT_COMPILE = (OutOfResources, CompileTimeAssertionFailure, PTXASError)


def autotune(
    configs: Sequence[Any],
    key: Sequence[str],
    prune_configs_by: dict[str, Any] | None = None,
    reset_to_zero: Iterable[str] | None = None,
    restore_value: Iterable[str] | None = None,
    pre_hook: Callable[..., object] | None = None,
    post_hook: Callable[..., object] | None = None,
    warmup: float | None = None,
    rep: float | None = None,
    use_cuda_graph: bool = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool = False,
    *,
    backend: str = "cold",
    **settings: Unpack[Settings],
) -> Callable[[Any], "Autotuner"]:
    """Takes the arguments of `triton.autotune`, and then libbench's backend and settings.

    `warmup`, `rep` and `do_bench` are ignored, because the race takes the place of a timer.
    """

    def decorate(fn: Any) -> Autotuner:
        return Autotuner(
            fn,
            fn.arg_names,
            configs,
            key,
            reset_to_zero,
            restore_value,
            pre_hook=pre_hook,
            post_hook=post_hook,
            prune_configs_by=prune_configs_by,
            cache_results=cache_results,
            backend="graph" if use_cuda_graph else backend,
            settings=settings,
        )

    return decorate


class Autotuner(autotuner.Autotuner):  # type: ignore[misc]
    """Triton's tuner, which prunes the configurations and then asks for the time of each in turn.

    The first such question starts a race among all of them. Triton takes the least time, so only
    the race's winner is given a finite one.
    `last_race` has the latest race's results, under the text of each configuration.
    """

    def __init__(self, *args: Any, backend: str, settings: Settings, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.last_race: Race[str] | None = None
        self._backend = backend
        self._settings = settings
        self._entrants: list[Any] = []
        self._times_ms: dict[Any, float] | None = None

    def prune_configs(self, kwargs: dict[str, Any]) -> list[Any]:
        self._entrants = list(super().prune_configs(kwargs))
        self._times_ms = None
        return self._entrants

    def _bench(self, *args: Any, config: Any, **meta: Any) -> list[float]:
        if self._times_ms is None:
            self._times_ms = self._race(args, meta)
        return [self._times_ms.get(config, math.inf)] * 3  # Triton expects three quantiles.

    def _race(self, args: tuple[Any, ...], meta: dict[str, Any]) -> dict[Any, float]:
        hooks = _Hooks(self)
        configs: dict[str, Any] = {}
        launches: dict[str, Call] = {}
        resets: dict[str, Call] = {}
        for number, config in enumerate(self._entrants):
            if conflicts := meta.keys() & config.kwargs.keys():
                raise ValueError(f"{sorted(conflicts)} are both tuned and given as arguments")
            keywords = {**meta, **config.all_kwargs()}
            launch = functools.partial(self.fn.run, *args, **keywords)
            reset = functools.partial(hooks.before_call, config, {**self.nargs, **keywords})
            if not _compiles(launch, reset, hooks):
                continue
            name = f"{config} ({number})" if str(config) in configs else str(config)
            configs[name], launches[name] = config, launch
            if config.pre_hook or hooks.in_use:
                resets[name] = reset
        if not configs:
            return {}  # Triton then runs the first, whose error reaches the caller.

        try:
            kernel = self.base_fn.__name__
            results = race(launches, self._backend, reset=resets, name=kernel, **self._settings)
        finally:
            hooks.after_call()
        self.last_race = results
        return {configs[results.best]: results[results.best].time_ns.estimate / 1e6}


class _Hooks:
    """Triton's hooks, which also carry out `reset_to_zero` and `restore_value`.

    They run as a reset, outside the timed call. So the hook that follows one call waits until just
    before the next.
    """

    def __init__(self, tuner: Autotuner) -> None:
        self._tuner = tuner
        self._latest_arguments: dict[str, Any] | None = None
        self.in_use = bool(
            tuner.reset_to_zero
            or tuner.restore_value
            or tuner.user_defined_pre_hook
            or tuner.user_defined_post_hook
        )

    def before_call(self, config: Any, arguments: dict[str, Any]) -> None:
        self.after_call()
        if config.pre_hook:
            config.pre_hook(arguments)
        self._tuner.pre_hook(arguments)
        self._latest_arguments = arguments

    def after_call(self, exception: Exception | None = None) -> None:
        arguments, self._latest_arguments = self._latest_arguments, None
        if arguments is not None:
            self._tuner.post_hook(arguments, exception=exception)


def _compiles(launch: Call, reset: Call, hooks: _Hooks) -> bool:
    """Makes a first call. As in Triton, any error but those of a bad configuration is raised."""
    reset()
    try:
        launch()
    except Exception as exception:
        hooks.after_call(exception)
        if isinstance(exception, _DOES_NOT_COMPILE):
            return False
        raise
    hooks.after_call()
    return True
