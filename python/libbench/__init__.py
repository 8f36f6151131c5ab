"""Accurate, quick timing of GPU work from PyTorch, Triton, CuPy and JAX."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import judge as judge
    from . import testing
    from . import triton as triton
    from ._core import Progress
    from ._operators.table import Operator as Operator
    from ._operators.table import Operators as Operators
    from ._operators.table import operators as operators
    from ._results.results import Race, Result, Results, save
    from ._timing.errors import MeasurementError, MeasurementWarning
    from ._timing.measure import compare, measure, race
    from ._timing.program import benchmark, main
    from ._timing.state import State

    __version__: str
else:
    # Every pytest run imports this package, for its plugin, so nothing is loaded until it is used.
    _NAMES_BY_MODULE = {
        "._core": ["Progress"],
        "._operators.table": ["Operator", "Operators", "operators"],
        "._results.results": ["Race", "Result", "Results", "save"],
        "._timing.errors": ["MeasurementError", "MeasurementWarning"],
        "._timing.measure": ["compare", "measure", "race"],
        "._timing.program": ["benchmark", "main"],
        "._timing.state": ["State"],
    }

    def __getattr__(name: str) -> object:
        if name in ("_core", "judge", "testing", "triton"):
            return importlib.import_module(f".{name}", __name__)
        if name == "__version__":
            return __getattr__("_core").version
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(module, __name__), name)
                return globals()[name]
        raise AttributeError(f"module 'libbench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
