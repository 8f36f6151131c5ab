"""Draws a model's large weights on all cores. PyTorch takes 10 s for a billion, on one."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_CHUNK = 1 << 22
_aten = torch.ops.aten
_FILLS = {_aten.uniform_.default: "uniform_", _aten.normal_.default: "normal_"}
_FACTORIES = {
    _aten.rand.default: (torch.empty, "uniform_"),
    _aten.randn.default: (torch.empty, "normal_"),
    _aten.rand_like.default: (torch.empty_like, "uniform_"),
    _aten.randn_like.default: (torch.empty_like, "normal_"),
}


class ParallelDraws(TorchDispatchMode):
    """The values follow from the seed and a weight's size, and not from how it is asked for or from
    the number of cores. So a candidate that would have had the reference's weights still does."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _FACTORIES:
            make, fill = _FACTORIES[func]
            if _is_large(tensor := make(*args, **kwargs)):
                return _filled(tensor, fill, ())
        elif func in _FILLS and not kwargs.get("generator") and _is_large(args[0]):
            return _filled(args[0], _FILLS[func], args[1:])
        return func(*args, **kwargs)


def _is_large(tensor: torch.Tensor) -> bool:
    dense = torch.empty_like(tensor, device="meta").stride() == tensor.stride()
    return bool(tensor.is_cpu and dense and tensor.numel() > 2 * _CHUNK)


def _filled(tensor: torch.Tensor, fill: str, parameters: tuple[float, ...]) -> torch.Tensor:
    chunks = tensor.detach().as_strided([tensor.numel()], [1]).split(_CHUNK)
    seeds = torch.randint(1 << 32, [len(chunks)]).tolist()

    def draw(chunk: torch.Tensor, seed: int) -> None:
        getattr(chunk, fill)(*parameters, generator=torch.Generator().manual_seed(seed))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(draw, chunks, seeds))
    return tensor
