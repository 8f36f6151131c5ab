"""A clear error for a framework that is too old."""

import re
import sys

_TITLES = {"torch": "PyTorch", "triton": "Triton"}


def require(module: str, oldest: str, feature: str) -> None:
    """Raises ImportError if a framework is older than a version such as "2.8"."""
    found = _version_of(module)
    if _release(found) and _release(found) < _release(oldest):
        title = _TITLES.get(module, module)
        raise ImportError(f"{feature} needs {title} {oldest} or newer, and this is {found}")


def _version_of(module: str) -> str:
    """Empty if it is unknown. This does not import the framework, which takes seconds."""
    if module in sys.modules:
        return str(getattr(sys.modules[module], "__version__", ""))
    from importlib import metadata  # It is slow to import too.

    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        return ""


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
