"""Accurate, quick timing of GPU work from PyTorch, Triton, CuPy and JAX."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core, testing
from ._core import Progress
from ._results.results import Race, Result, Results, save
from ._timing.errors import MeasurementError, MeasurementWarning
from ._timing.measure import compare, measure, race
from ._timing.program import benchmark, main
from ._timing.state import State

if TYPE_CHECKING:
    from . import triton as triton
else:

    def __getattr__(name: str) -> ModuleType:
        # libbench.triton imports Triton, so it waits until it is asked for.
        if name == "triton":
            return importlib.import_module("libbench.triton")
        raise AttributeError(f"module 'libbench' has no attribute {name!r}")


__version__: str = _core.version

__all__ = [
    "MeasurementError",
    "MeasurementWarning",
    "Progress",
    "Race",
    "Result",
    "Results",
    "State",
    "benchmark",
    "compare",
    "main",
    "measure",
    "race",
    "save",
    "testing",
]
