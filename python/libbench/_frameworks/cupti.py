"""The CUPTI that pip installs with a framework."""

import contextlib
import ctypes
import functools
import importlib.util
import os
from pathlib import Path

from .. import _core


@functools.cache
def load_cupti() -> None:
    """Loads the CUPTI that pip installed with a framework, unless one is loaded already.

    The library asks for CUPTI by its bare name, and so gets whichever copy is in the process.
    """
    nvidia = importlib.util.find_spec("nvidia")
    if not nvidia or os.environ.get("BENCH_CUPTI_LIBRARY"):
        return
    names = _usable_names()
    loaded = [(name, os.RTLD_NOLOAD) for name in names]
    installed = [
        (str(file), 0)
        for name in names
        for folder in nvidia.submodule_search_locations or []
        for file in Path(folder).glob(f"*/lib/{name}")
    ]
    for file, mode in loaded + installed:
        with contextlib.suppress(OSError):
            ctypes.CDLL(file, mode)
            return


def _usable_names() -> list[str]:
    """Those that the library accepts, newest first: an upgrade may leave the older one behind."""
    majors = [13, 12] if _core.cuda_major == 12 and _driver_major() >= 13 else [_core.cuda_major]
    return [f"libcupti.so.{major}" for major in majors]


def _driver_major() -> int:
    """The CUDA version that the driver supports, or 0 without one. This does not start CUDA."""
    version = ctypes.c_int()
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000
