"""What PyTorch needs around a body's first call and its captures."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from .. import _core
from . import versions
from .streams import using_stream


def _torch_with_cuda() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def can_watch_operators() -> bool:
    torch = _torch_with_cuda()
    return bool(torch and torch.__version__ >= "2.9")


class GraphPool:
    """Keeps what PyTorch allocates during captures apart, as torch.cuda.graph does.

    Otherwise a temporary could be handed out again, or freed, while a graph still uses it.
    """

    def __init__(self) -> None:
        self._pool: tuple[int, Any] | None = None  # its device and its handle
        self._plain_captures = 0
        self._graphs: list[Any] = []
        self._reserved_before = 0

    def _open(self, torch: Any) -> tuple[int, Any]:
        versions.require("torch", "2.8", "the graph backend")
        if not self._pool:
            self._pool = torch.cuda.current_device(), torch.cuda.graph_pool_handle()
            self._reserved_before = torch.cuda.memory_reserved()
        return self._pool

    @contextlib.contextmanager
    def serving_plain_capture(self, torch: Any) -> Iterator[None]:
        pool = self._open(torch)
        # The public use_mem_pool() would miss a backward pass, which runs on another thread.
        torch._C._cuda_beginAllocateCurrentStreamToPool(*pool)
        self._plain_captures += 1
        try:
            yield
        finally:
            torch._C._cuda_endAllocateToPool(*pool)

    def begin_graph(self, torch: Any) -> Any:
        """Has PyTorch begin a capture of its current stream."""
        _, handle = self._open(torch)
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        graph.capture_begin(handle, capture_error_mode="relaxed")
        self._graphs.append(graph)
        return graph

    def release(self) -> None:
        """Gives the memory back to the device. The scheduler's graphs must be gone."""
        pool, self._pool = self._pool, None
        if not pool:
            return
        torch = sys.modules["torch"]
        while self._graphs:
            self._graphs.pop().reset()
        for _ in range(self._plain_captures):
            torch._C._cuda_releasePool(*pool)
        self._plain_captures = 0
        # A MemPool would free just its own memory, but aborts if a capture has ever failed.
        if torch.cuda.memory_reserved(pool[0]) > self._reserved_before:
            with contextlib.suppress(RuntimeError):  # The result tells of a faulted device.
                torch.cuda.empty_cache()


class Capturer:
    """Prepares PyTorch for the captures of one body.

    Random numbers, pinned temporaries and the cudaMallocAsync allocator work only in a capture that
    PyTorch has begun itself. That launches kernels on the captured stream, and a change of streams
    slows the context for good, so every other body gets the scheduler's plain capture.
    """

    def __init__(self, pool: GraphPool, may_capture: bool) -> None:
        self._pool = pool
        self._may_capture = may_capture
        self._needs_pytorch = False
        self._begun: tuple[Any, int] | None = None  # PyTorch's graph, and the stream

    @contextlib.contextmanager
    def first_call(self) -> Iterator[None]:
        """Watches for those three, and keeps backward passes off PyTorch's own threads.

        The call may tune its kernels, and a tuner that measured on another thread would wait for
        the measurement that waits for it.
        """
        before = self._may_capture and _state_that_captures_share()
        torch = sys.modules.get("torch")
        one_thread = torch and torch.autograd.set_multithreading_enabled(False)
        with one_thread or contextlib.nullcontext():
            yield
        if self._may_capture and (torch := _torch_with_cuda()):
            native = torch.cuda.get_allocator_backend() == "native"
            self._needs_pytorch = not native or _state_that_captures_share() != before

    @contextlib.contextmanager
    def capturing(self, stream: int) -> Iterator[None]:
        """Sends the frameworks' work to the stream that is being captured."""
        torch = _torch_with_cuda()
        with using_stream(stream):
            if self._begun or not torch:
                yield
            elif self._needs_pytorch:  # The rehearsal's capture is always a plain one.
                raise RuntimeError("only PyTorch can begin a capture of this function")
            else:
                self._needs_pytorch = True  # unless this one goes well
                with self._pool.serving_plain_capture(torch):
                    yield
                self._needs_pytorch = False

    def begin(self, stream: int) -> bool:
        if self._needs_pytorch:
            with using_stream(stream):
                self._begun = self._pool.begin_graph(sys.modules["torch"]), stream
        return self._needs_pytorch

    def end(self) -> int:
        """Returns the handle of the graph, or 0 if the capture has failed."""
        assert self._begun
        (graph, stream), self._begun = self._begun, None
        with using_stream(stream), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                graph.capture_end()
            except RuntimeError:
                # PyTorch stays in its capturing state until a capture ends well. An empty one does.
                _core.begin_capture(stream)
                graph.capture_end()
                return 0
        return int(graph.raw_cuda_graph())


def _state_that_captures_share() -> object:
    if not (torch := _torch_with_cuda()):
        return None
    generator = torch.cuda.default_generators[torch.cuda.current_device()]
    # PyTorch 2.6 lacks these figures, and captures nothing for us anyway.
    pinned = getattr(torch.cuda, "host_memory_stats_as_nested_dict", dict)
    return generator.get_offset(), pinned()
