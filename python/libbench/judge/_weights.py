"""Draws a model's large weights on all cores. PyTorch takes 10 s for a billion, on one."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_CHUNK = 1 << 22
_aten = torch.ops.aten
_FILLS = {_aten.uniform_: "uniform_", _aten.normal_: "normal_"}
_FACTORIES = {
    _aten.rand: (torch.empty, "uniform_"),
    _aten.randn: (torch.empty, "normal_"),
    _aten.rand_like: (torch.empty_like, "uniform_"),
    _aten.randn_like: (torch.empty_like, "normal_"),
}


class ParallelDraws(TorchDispatchMode):
    """A weight's values follow from the seed and its size, whichever function draws it and however
    many cores there are. They differ from those of the same weight drawn in parts."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        generator, kind = kwargs.get("generator"), func.overloadpacket
        options = {name: value for name, value in kwargs.items() if name != "generator"}
        tensor, fill, parameters = None, "normal_", ()
        if kind in _FILLS:
            tensor, fill, parameters = args[0], _FILLS[kind], args[1:]
        elif func is _aten.normal.float_float:
            tensor, parameters = torch.empty(args[2], **options), args[:2]
        elif kind in _FACTORIES and "out" not in options:
            make, fill = _FACTORIES[kind]
            tensor = make(*args, **options)
        if tensor is None or not tensor.is_cpu or tensor.numel() <= 2 * _CHUNK:
            return func(*args, **kwargs)
        if (dense := torch.empty_like(tensor)).stride() != tensor.stride():
            return tensor.copy_(_filled(dense, fill, parameters, generator))
        return _filled(tensor, fill, parameters, generator)


def _filled(tensor: torch.Tensor, fill: str, parameters: Any, generator: Any) -> torch.Tensor:
    chunks = tensor.detach().as_strided([tensor.numel()], [1]).split(_CHUNK)
    seeds = torch.randint(1 << 32, [len(chunks)], generator=generator).tolist()

    def draw(chunk: torch.Tensor, seed: int) -> None:
        getattr(chunk, fill)(*parameters, generator=torch.Generator().manual_seed(seed))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(draw, chunks, seeds))
    return tensor
