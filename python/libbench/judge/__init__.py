"""Checks candidate kernels against a task's reference, and times those that are right."""

try:
    from ._judge import Judge
except ModuleNotFoundError as missing:
    missing.add_note("The judge's packages come with: pip install 'libbench[judge]'")
    raise
from ._verdict import Verdict, fast_p

__all__ = ["Judge", "Verdict", "fast_p"]
