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
    name = f"libcupti.so.{_core.cuda_major}"
    nvidia = importlib.util.find_spec("nvidia")
    if not nvidia or os.environ.get("BENCH_CUPTI_LIBRARY"):
        return
    folders = nvidia.submodule_search_locations or []
    installed = [str(file) for folder in folders for file in Path(folder).glob(f"*/lib/{name}")]
    for file, mode in [(name, os.RTLD_NOLOAD), *((file, 0) for file in installed)]:
        with contextlib.suppress(OSError):
            ctypes.CDLL(file, mode)
            return
