"""Checks candidate kernels against a task's reference, and times those that are right."""

from importlib.util import find_spec

if missing := [name for name in ("torch", "psutil") if not find_spec(name)]:
    raise ModuleNotFoundError(f"the judge needs {missing[0]}: pip install 'libbench[judge]'")

from ._judge import Judge
from ._verdict import Verdict, fast_p

__all__ = ["Judge", "Verdict", "fast_p"]
