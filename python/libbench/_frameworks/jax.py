"""JAX's runtimes, each of which launches on a stream of its own for as long as it lives."""

import itertools
import sys
import weakref
from typing import Any

from .arrays import leaves_of

_numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_unused_numbers = itertools.count(1)


def runtime_of(result: object) -> int:
    """The number of the runtime that has made a call's result, or 0 if JAX has not."""
    jax = sys.modules.get("jax")
    if not jax:
        return 0
    try:
        first = next(leaves_of(result), None)
        if not isinstance(first, jax.Array):
            return 0
        client = next(iter(first.sharding.device_set)).client
        return _numbers.setdefault(client, next(_unused_numbers))
    except (AttributeError, TypeError, RecursionError):  # Then the call is traced, like any other.
        return 0
