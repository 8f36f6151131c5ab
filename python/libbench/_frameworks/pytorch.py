"""PyTorch's backward passes and its allocator."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from .streams import using_stream


def backward_on_this_thread() -> contextlib.AbstractContextManager[object]:
    """Keeps PyTorch's backward passes off its own threads, for a call that may tune its kernels.

    A tuner that measured on another thread would wait for the measurement that waits for it.
    """
    torch = sys.modules.get("torch")
    return torch.autograd.set_multithreading_enabled(False) if torch else contextlib.nullcontext()


class GraphPool:
    """Keeps what PyTorch allocates during captures apart, as torch.cuda.graph does.

    Otherwise a temporary could be handed out again, or freed, while a graph still uses it.
    """

    def __init__(self) -> None:
        self._pool: tuple[int, Any] | None = None  # its device and its handle
        self._captures = 0
        self._reserved_before = 0

    @contextlib.contextmanager
    def capturing(self, stream: int) -> Iterator[None]:
        """Sends the frameworks' work to the stream that is being captured."""
        with using_stream(stream):
            torch = sys.modules.get("torch")
            if not (torch and torch.cuda.is_initialized()):
                yield
                return
            if not self._pool:
                self._pool = torch.cuda.current_device(), torch.cuda.graph_pool_handle()
                self._reserved_before = torch.cuda.memory_reserved()
            # The public use_mem_pool() would miss a backward pass, which runs on another thread.
            torch._C._cuda_beginAllocateCurrentStreamToPool(*self._pool)
            self._captures += 1
            try:
                yield
            finally:
                torch._C._cuda_endAllocateToPool(*self._pool)

    def release(self) -> None:
        """Gives the memory back to the device. The graphs must be gone."""
        pool, self._pool = self._pool, None
        if not pool:
            return
        torch = sys.modules["torch"]
        for _ in range(self._captures):
            torch._C._cuda_releasePool(*pool)
        self._captures = 0
        # A MemPool would free just its own memory, but aborts if a capture has ever failed.
        if torch.cuda.memory_reserved(pool[0]) > self._reserved_before:
            with contextlib.suppress(RuntimeError):  # The result tells of a faulted device.
                torch.cuda.empty_cache()
