"""A replacement for `triton.autotune` that races the configurations."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from triton.runtime import autotuner

from ._results.results import Race
from ._timing.keywords import Call, Settings
from ._tuning import torch_compile
from ._tuning.entrants import DOES_NOT_COMPILE, Entrant, Method, is_capturing, race_entrants

if TYPE_CHECKING:
    from typing import Unpack

__all__ = ["Autotuner", "autotune"]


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
) -> Callable[[Any], Autotuner]:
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


class _NoRace(Exception):
    """Leaves Triton's tuner before it has cached a choice, or reset an argument."""

    def __init__(self, candidates: list[Entrant]) -> None:
        self.candidates = candidates


class Autotuner(autotuner.Autotuner):  # type: ignore[misc]
    """Triton's tuner, which prunes the configurations and then asks for the time of each in turn.

    The first such question starts a race among all of them. Triton takes the least time, so only
    the race's winner is given a finite one.
    `last_race` has the latest race's results, under the text of each configuration.
    """

    _fn: Any
    _is_marked: bool

    def __init__(self, *args: Any, backend: str, settings: Settings, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.last_race: Race[str] | None = None
        self._method = Method(backend, settings)
        self._users_tuner = self
        self._pruned: list[Any] = []
        self._times_ms: dict[Any, float] | None = None

    @property
    def fn(self) -> Any:
        """The kernel. Reading it is the first that a tuner hears of torch.compile."""
        if not self._is_marked and torch_compile.is_loaded():
            self._fn, self._is_marked = torch_compile.marked(self._fn, self), True
        return self._fn

    @fn.setter
    def fn(self, kernel: Any) -> None:
        self._fn, self._is_marked = kernel, False

    def run(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().run(*args, **kwargs)
        except _NoRace as no_race:
            candidates = no_race.candidates
        finally:
            self.nargs = None
        return self._launch_untuned(candidates)

    def prune_configs(self, kwargs: dict[str, Any]) -> list[Any]:
        self._pruned = list(super().prune_configs(kwargs))
        self._times_ms = None
        return self._pruned

    def check_disk_cache(self, tuning_key: tuple[Any, ...], configs: Any, bench_fn: Call) -> Any:
        """Keeps this tuner's file apart from Triton's own, and from those of other settings."""
        own_key = (*tuning_key, str(self._method))
        was_cached = super().check_disk_cache(own_key, configs, bench_fn)
        if own_key in self.cache:
            self.cache[tuning_key] = self.cache.pop(own_key)
        return was_cached

    def _bench(self, *args: Any, config: Any, **meta: Any) -> list[float]:
        if self._times_ms is None:
            self._times_ms = torch_compile.untraced(self._tune)(args, meta)
        return [self._times_ms.get(config, math.inf)] * 3  # Triton expects three quantiles.

    def _tune(self, args: tuple[Any, ...], meta: dict[str, Any]) -> dict[Any, float]:
        entrants = [self._entrant(config, args, meta) for config in self._pruned]
        working = [entrant for entrant in entrants if not entrant.does_nothing()]
        can_race = not meta.get("warmup") and not is_capturing()
        if can_race and (times_ms := self._race(working, self)):
            return times_ms
        raise _NoRace(working or entrants)

    def _race(self, entrants: list[Entrant], hooks_of: Any) -> dict[Any, float]:
        """The winner's time under its configuration, or nothing if none compiles."""
        outcome = race_entrants(hooks_of, self._method, entrants)
        if not outcome:
            return {}
        results, winner = outcome
        self._users_tuner.last_race = results
        self._users_tuner.best_config = winner.config
        return {winner.config: results[results.best].time_ns.estimate / 1e6}

    def _launch_untuned(self, candidates: list[Entrant]) -> Any:
        """Launches the first that compiles, as a tuned call would: with no hook but its own."""
        latest = getattr(self, "best_config", None)  # This one is likely to be compiled and quick.
        errors = []
        for entrant in sorted(candidates, key=lambda entrant: entrant.config is not latest):
            if entrant.config.pre_hook:
                entrant.config.pre_hook(entrant.arguments)
            try:
                kernel = entrant.launch()
            except DOES_NOT_COMPILE as error:
                errors.append(error)
            else:
                self.best_config = entrant.config
                return kernel
        raise errors[0]

    def _entrant(self, config: Any, args: tuple[Any, ...], meta: dict[str, Any]) -> Entrant:
        if conflicts := meta.keys() & config.kwargs.keys():
            raise ValueError(f"{sorted(conflicts)} are both tuned and given as arguments")
        keywords = {**meta, **config.all_kwargs()}
        arguments = {**dict(zip(self.arg_names, args, strict=False)), **keywords}
        launch = functools.partial(self.fn.run, *args, **keywords)
        return Entrant(config, arguments, launch, functools.partial(self._grid, arguments))

    def _grid(self, arguments: dict[str, Any]) -> Any:
        """The grid that a launch would have. Its function also sees heuristics and defaults."""
        grid, meta = arguments["grid"], dict(arguments)
        if not callable(grid):
            return grid
        for layer in torch_compile.layers(self.fn):
            if isinstance(layer, autotuner.Heuristics):
                for name, heuristic in layer.values.items():
                    meta[name] = heuristic(meta)
        return grid(self._defaults | meta)

    @functools.cached_property
    def _defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(self.base_fn).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    def _in_place_of(self, rebuilt: Any) -> Autotuner:
        """A tuner like this one, for the kernel and configurations of one that Dynamo has made."""
        pruning = {"early_config_prune": rebuilt.early_config_prune}
        pruning |= {"perf_model": rebuilt.perf_model, "top_k": self.configs_top_k}
        tuner = Autotuner(
            rebuilt.fn,
            rebuilt.arg_names,
            rebuilt.configs,
            self.keys,
            self.reset_to_zero,
            self.restore_value,
            prune_configs_by=pruning,
            cache_results=self.cache_results,
            backend=self._method.backend,
            settings=self._method.settings,
        )
        tuner._users_tuner, tuner._is_marked = self._users_tuner, True
        return tuner
