"""Checks candidate kernels against a task's reference, and times those that are right."""

from importlib.util import find_spec

from .._frameworks import versions

if missing := [name for name in ("torch", "psutil") if not find_spec(name)]:
    raise ModuleNotFoundError(f"the judge needs {missing[0]}: pip install 'libbench[judge]'")
versions.require("torch", "2.9", "the judge")

from ._judge import Judge  # noqa: E402
from ._verdict import Verdict, fast_p  # noqa: E402

__all__ = ["Judge", "Verdict", "fast_p"]
