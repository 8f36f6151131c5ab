"""Copies of a call's arguments, taken in turn so that each call finds its data cold."""

import copy
import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._frameworks.arrays import leaves_of
from .keywords import Call


def arrays_in(args: Sequence[Any]) -> dict[int, Any]:
    """PyTorch's, CuPy's and JAX's, each once, in lists, tuples and dictionaries of any depth."""
    names = [("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array")]
    kinds = tuple(getattr(sys.modules[m], kind) for m, kind in names if m in sys.modules)
    return {id(leaf): leaf for leaf in leaves_of(tuple(args)) if isinstance(leaf, kinds)}


def rotating(
    fn: Callable[..., object], args: Sequence[Any], copies_for: Callable[[int], int]
) -> Call:
    """`copies_for` is given the bytes of one copy."""
    arrays = arrays_in(args)
    count = copies_for(sum(array.nbytes for array in arrays.values()))
    others = {id(x): x for x in leaves_of(tuple(args))}
    # What a deep copy finds in its memo, it takes from there.
    copies = [copy.deepcopy(tuple(args), others | _copied(arrays)) for _ in range(count - 1)]
    turns = itertools.cycle([tuple(args), *copies])
    return lambda: fn(*next(turns))


def _copied(arrays: dict[int, Any]) -> dict[int, Any]:
    torch = sys.modules.get("torch")
    tensors = {key: a for key, a in arrays.items() if torch and isinstance(a, torch.Tensor)}
    copies = {key: a.copy("K") for key, a in arrays.items() if key not in tensors}
    if tensors:
        from .._frameworks import layouts

        copies |= layouts.laid_out(tensors, layouts.describe(tensors))
    return copies
