"""Replacements for the timers of `triton.testing` and `flashinfer.testing`, which need neither."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ._timing.keywords import Call
from ._timing.measure import measure
from ._timing.rotation import arrays_in

__all__ = ["bench_gpu_time", "do_bench", "do_bench_cudagraph"]

_RETURN_MODES = ("min", "max", "mean", "median", "all")


def do_bench(
    fn: Call,
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    *,
    group: Any = None,
) -> Any:
    """The time of `fn()` in milliseconds, with L2 flushed before each call.

    `warmup` and `rep` are ignored, because libbench warms up and samples for as long as it needs
    to. Several `quantiles`, or return_mode="all", give a list, and all else gives a float.
    """
    return _time(fn, "cold", grad_to_none, quantiles, return_mode, group)


def do_bench_cudagraph(
    fn: Call,
    rep: float = 20,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    *,
    group: Any = None,
) -> Any:
    """The time of `fn()` in milliseconds, replayed from a CUDA graph. See `do_bench`."""
    return _time(fn, "graph", grad_to_none, quantiles, return_mode, group)


def bench_gpu_time(
    fn: Callable[..., object],
    dry_run_iters: int | None = None,
    repeat_iters: int | None = None,
    dry_run_time_ms: float = 25,
    repeat_time_ms: float = 100,
    l2_flush: bool | None = None,
    l2_flush_size_mb: int | None = None,
    l2_flush_device: str | None = None,
    sleep_after_run: bool = False,
    enable_cupti: bool = False,
    use_cuda_graph: bool = False,
    num_iters_within_graph: int = 10,
    input_args: Sequence[Any] = (),
    input_kwargs: dict[str, Any] | None = None,
    cold_l2_cache: bool = True,
    aggregate_op: Callable[..., object] = max,
) -> list[float]:
    """The milliseconds of each sample of `fn(*input_args, **input_kwargs)`, at most 200 of them.

    A cold graph rotates copies of the arguments' tensors. `repeat_iters` fixes the number of
    samples. libbench warms up, rests and sizes its flush and its graphs by itself. Under several
    ranks a sample is the slowest rank's, whatever `aggregate_op` is.
    """
    cold = cold_l2_cache if l2_flush is None else l2_flush
    arguments = tuple(input_args), input_kwargs or {}
    graph = use_cuda_graph and not enable_cupti
    # With no tensors to rotate, only a flush can keep L2 cold.
    rotate = graph and cold and bool(arrays_in(arguments))
    backend = "cupti" if enable_cupti else "graph" if rotate or (graph and not cold) else "cold"
    result = measure(
        lambda args, kwargs: fn(*args, **kwargs),
        backend,
        args=arguments,
        rotate=rotate,
        name="bench_gpu_time",
        samples=repeat_iters,
        flush="clean" if cold else "none",
    )
    return [sample / 1e6 for sample in result.samples_ns]


def _time(
    fn: Call,
    backend: str,
    grad_to_none: Iterable[Any] | None,
    quantiles: Sequence[float] | None,
    return_mode: str,
    group: Any,
) -> float | list[float]:
    if return_mode not in _RETURN_MODES:
        raise ValueError(f"return_mode is {return_mode!r}, and must be one of {_RETURN_MODES}")
    if quantiles is not None and not all(0 <= q <= 1 for q in quantiles):
        raise ValueError(f"quantiles must be from 0 to 1, and are {quantiles!r}")
    tensors = [] if grad_to_none is None else list(grad_to_none)

    # This launches nothing, so it need not be a reset, which would rule out batches.
    def without_gradients() -> None:
        for tensor in tensors:
            tensor.grad = None
        fn()

    result = measure(without_gradients if tensors else fn, backend, name="do_bench", group=group)
    if quantiles is not None:
        found = [_quantile(sorted(result.samples_ns), q) / 1e6 for q in quantiles]
        return found[0] if len(found) == 1 else found
    if return_mode == "all":
        return [sample / 1e6 for sample in result.samples_ns]
    time = result.time_ns
    figures = {"min": time.min, "max": time.max, "median": time.median, "mean": time.estimate}
    return figures[return_mode] / 1e6


def _quantile(ordered: list[float], share: float) -> float:
    below, fraction = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return low + fraction * (high - low)
