"""The memory behind what a call returns: PyTorch's tensors, and CuPy's and NumPy's arrays."""

import contextlib
import functools
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def leaves_of(result: object) -> Iterator[Any]:
    """What a result holds, in lists, tuples and dictionaries of any depth."""
    if isinstance(result, list | tuple | Mapping):
        for item in result.values() if isinstance(result, Mapping) else result:
            yield from leaves_of(item)
    else:
        yield result


def _arrays_in(result: object) -> Iterator[tuple[Any, Any]]:
    """Yields each one's framework, and the object that owns its memory."""
    torch = sys.modules.get("torch")
    for leaf in leaves_of(result):
        if torch and isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided:
            yield torch, leaf.untyped_storage()
        for module in filter(None, map(sys.modules.get, ["cupy", "numpy"])):
            if isinstance(leaf, module.ndarray):
                yield module, leaf.base if isinstance(leaf.base, module.ndarray) else leaf


def buffers_of(result: object) -> list[Callable[[], object]]:
    """References to whatever a later call could overwrite. They keep no array's memory alive."""
    if owners := [owner for _, owner in _arrays_in(result)]:
        return [weakref.ref(owner) for owner in owners]
    return [lambda: result] if isinstance(result, list | dict | bytearray) else []


def spoiler_of(result: object) -> Callable[[], None]:
    """Returns a function to call once the result has been dropped.

    An allocator hands freed memory out again as it is, so an array that a call never writes may
    hold the right values. The function borrows that memory, and fills it with NaNs.
    """
    fills = [
        functools.partial(m.full, (owner.nbytes(),), 255, dtype=m.uint8, device=owner.device)
        if m.__name__ == "torch"
        else functools.partial(m.full, owner.nbytes, 255, m.uint8)
        for m, owner in _arrays_in(result)
    ]

    def spoil() -> None:
        with contextlib.suppress(MemoryError, RuntimeError):  # Then it was not freed.
            _all_at_once = [fill() for fill in fills]

    return spoil
