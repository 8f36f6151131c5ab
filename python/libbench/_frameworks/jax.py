"""JAX's runtimes, each of which launches on a stream of its own for as long as it lives."""

import functools
import inspect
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


def only_launches(fn: object) -> bool:
    """Whether `fn()` has nothing within its reach but jitted functions and JAX's arrays.

    Anything else, even a number, might be copied to the device or queue work on another stream.
    """
    jax = sys.modules["jax"]
    if isinstance(fn, functools.partial):
        reached = [fn.func, fn.args, fn.keywords]
    elif inspect.isfunction(fn) and not fn.__defaults__ and not fn.__kwdefaults__:
        try:
            names = inspect.getclosurevars(fn)
        except ValueError:  # One of its variables has no value yet.
            return False
        constants = [constant for constant in fn.__code__.co_consts if constant is not None]
        reached = [names.nonlocals, names.globals, names.builtins, *names.unbound, constants]
    else:
        return False
    rest = [leaf for leaf in leaves_of(reached) if not isinstance(leaf, jax.Array)]
    return bool(rest) and all(isinstance(leaf, jax.stages.Wrapped) for leaf in rest)
