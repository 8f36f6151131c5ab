"""What the package must know of PyTorch and CuPy. It imports neither.

JAX has no current stream. It launches on one of its own, which the scheduler finds by itself.
"""

import contextlib
import ctypes
import functools
import importlib.util
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from . import _core

# The handles of the legacy default stream, and of the per-thread one.
LEGACY, PER_THREAD = 0, 2


class HasCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


@dataclass(frozen=True)
class Stream:
    """A CUDA stream that belongs to somebody else."""

    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def handle_of(stream: HasCudaStream | int) -> int:
    if isinstance(stream, int):
        handle = stream
    elif hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        raise TypeError(f"stream must be a handle or have __cuda_stream__, and is {stream!r}")
    if handle < 0:
        raise ValueError(f"{handle} is not the handle of a stream")
    return LEGACY if handle == 1 else handle  # CUDA has two names for that one.


def current_stream() -> int:
    """The stream that PyTorch or CuPy has been told to use, or else the default one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    handle = LEGACY
    if torch and torch.cuda.is_initialized():
        handle = torch.cuda.current_stream().cuda_stream
    if cupy and handle == LEGACY:
        handle = cupy.cuda.get_current_stream().ptr
    return handle_of(handle)


@contextlib.contextmanager
def using_stream(handle: int) -> Iterator[None]:
    """Makes a stream the current one of each framework that has been imported."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    with contextlib.ExitStack() as stack:
        if (
            torch
            and torch.cuda.is_available()
            and torch.cuda.current_stream().cuda_stream != handle
        ):
            stack.enter_context(torch.cuda.stream(torch.cuda.get_stream_from_external(handle)))
        if cupy and cupy.cuda.get_current_stream().ptr != handle:
            stack.enter_context(_cupy_stream(cupy.cuda, handle))
        yield


def _cupy_stream(cuda: Any, handle: int) -> Any:
    if hasattr(cuda.Stream, "from_external"):  # CuPy 14 deprecates the other way.
        return cuda.Stream.from_external(Stream(handle))
    return cuda.ExternalStream(handle)


def backward_on_this_thread() -> contextlib.AbstractContextManager[object]:
    """Keeps PyTorch's backward passes off its own threads, for a call that may tune its kernels.

    A tuner that measured on another thread would wait for the measurement that waits for it.
    """
    torch = sys.modules.get("torch")
    return torch.autograd.set_multithreading_enabled(False) if torch else contextlib.nullcontext()


@contextlib.contextmanager
def capturing() -> Iterator[None]:
    """Keeps what PyTorch allocates during a capture in a pool apart, as torch.cuda.graph does.

    Otherwise a temporary could be handed out again, or freed, while the graph still uses it.
    """
    torch = sys.modules.get("torch")
    if not (torch and torch.cuda.is_initialized()):
        yield
        return
    device = torch.cuda.current_device()
    pool = _graph_pool(device).id
    # The public use_mem_pool() would miss a backward pass, which runs on another thread.
    torch._C._cuda_beginAllocateCurrentStreamToPool(device, pool)
    try:
        yield
    finally:
        torch._C._cuda_endAllocateToPool(device, pool)
        torch._C._cuda_releasePool(device, pool)


@functools.cache
def _graph_pool(device: int) -> Any:
    """The device's one pool for all measurements. PyTorch takes it back if memory runs out."""
    pool = sys.modules["torch"].cuda.MemPool(use_on_oom=True)
    # It is never destroyed, since that aborts the process if a capture of the user's has failed.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(pool))
    return pool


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
