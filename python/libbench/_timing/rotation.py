"""Copies of a call's arguments, taken in turn so that each call finds its data cold."""

import copy
import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._frameworks.arrays import leaves_of
from .keywords import Call


def arrays_in(args: Sequence[Any]) -> dict[int, Any]:
    """PyTorch's, CuPy's and JAX's on a GPU, each once, in lists, tuples and dictionaries."""
    kinds = _kinds("torch", "Tensor") + _kinds("cupy", "ndarray") + _kinds("jax", "Array")
    arrays = [leaf for leaf in leaves_of(tuple(args)) if isinstance(leaf, kinds)]
    return {id(array): array for array in arrays if not getattr(array, "is_cpu", False)}


def rotating(
    fn: Callable[..., object],
    args: Sequence[Any],
    arrays: dict[int, Any],
    copies_for: Callable[[int], int],
) -> Call:
    """`copies_for` is given the bytes that one call can touch."""
    tensors = {key: a for key, a in arrays.items() if isinstance(a, _kinds("torch", "Tensor"))}
    others = {key: a for key, a in arrays.items() if key not in tensors}
    size = sum(array.nbytes for array in others.values())
    if tensors:
        from .._frameworks import layouts

        size += sum(map(layouts.distinct_bytes, tensors.values()))
        places = layouts.describe(tensors)

    def copied() -> tuple[Any, ...]:
        # What a deep copy finds in its memo, it takes from there.
        memo = {id(leaf): leaf for leaf in leaves_of(tuple(args))}
        memo |= layouts.laid_out(tensors, places) if tensors else {}
        for key, array in others.items():
            order = ["K"] if isinstance(array, _kinds("cupy", "ndarray")) else []
            memo[key] = array.copy(*order)
        return copy.deepcopy(tuple(args), memo)

    turns = itertools.cycle([tuple(args), *(copied() for _ in range(copies_for(size) - 1))])
    return lambda: fn(*next(turns))


def _kinds(module: str, name: str) -> tuple[type, ...]:
    return (getattr(sys.modules[module], name),) if module in sys.modules else ()
