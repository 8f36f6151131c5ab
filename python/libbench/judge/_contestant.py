"""Runs in a candidate's process: loads it, and makes each call ready.

The candidate can change all of this, so nothing here is trusted. It only helps an honest one, and
says clearly what a mistaken one did.
"""

import functools
import gc
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .. import _core
from .._frameworks import cupti
from . import _compiling
from ._arena import Arena
from ._link import admission, decoded
from ._questions import seed_generators
from ._task import Code, Task
from ._tensors import POISON, Skeleton, View, leaves
from ._verdict import Failure, describe


@dataclass(frozen=True)
class Round:
    """All that a candidate learns of a call before its inputs are there."""

    skeleton: Skeleton
    places: list[tuple[int, int]]  # where each block begins and ends in the arena
    outputs: list[View]
    may_narrow: bool  # FP32 will do for an output of FP64
    seed: int
    shift: int  # how far outputs move, in bytes
    watched: bool  # for the operators that it calls


def serve(connection: Connection, device_name: str) -> None:
    device = torch.device(device_name)
    _compiling.share_builds()
    if device.type == "cuda":
        cupti.load_cupti()
    contestant = _Contestant(connection.fileno(), device)
    answer, prepare = map(contestant.guarded, [contestant.answer, contestant.prepare])
    serving = contestant.guarded(_core.serve_referee)
    serving(connection.fileno(), answer, prepare, device.type == "cuda")


class _Contestant:
    def __init__(self, socket: int, device: torch.device) -> None:
        self._socket, self._device = socket, device
        self._outputs: list[torch.Tensor] = []

    def guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except BaseException as exception:
                self._give_up(exception)

        return call

    def _give_up(self, exception: BaseException) -> NoReturn:
        failure = exception if isinstance(exception, Failure) else _compiling.failure_of(exception)
        os.write(self._socket, admission(failure or Failure("runtime-error", describe(exception))))
        os._exit(1)

    def answer(self, request: str) -> str:
        method, *arguments = decoded(request)
        return json.dumps(getattr(self, method)(*arguments))

    def load(self, task: Task, code: Code, seed: int, arena: Arena) -> None:
        self._arena = arena.open()
        self._function = task.load(code, self._device, seed)
        self._takes_outputs = task.takes_outputs(code, self._function)

    def prepare(self, request: str) -> tuple[Callable[[], object], int]:
        coming: Round = decoded(request)
        self._outputs, self._may_narrow = [], coming.may_narrow
        gc.collect(1)
        # These are the blocks that the allocator will hand out next, unless they are passed.
        shift = coming.shift if self._takes_outputs else 0
        poisoned = [
            torch.empty(shift + view.nbytes, dtype=torch.uint8, device=self._device)[shift:]
            for view in coming.outputs
        ]
        for block in poisoned:
            block.fill_(POISON)
        blocks = [self._arena[begin:end] for begin, end in coming.places]
        self._arguments = tuple(coming.skeleton.filled(coming.skeleton.tensors(blocks)))
        passed = []
        if self._takes_outputs:
            for view, block in zip(coming.outputs, poisoned, strict=True):
                passed.append(block.view(view.dtype).view(view.shape))
            self._arguments += tuple(passed)
        seed_generators(coming.seed, self._device)
        self._operators: list[str] = []
        function = self._watched if coming.watched else self._function
        call = functools.partial(self._call, function, passed, coming.outputs)
        return self.guarded(call), self._arena.data_ptr()

    def _call(
        self, function: Any, passed: list[torch.Tensor], views: list[View]
    ) -> list[tuple[int, int, bool]]:
        """This is what is timed."""
        returned = function(*self._arguments)
        outputs = passed or leaves(returned)
        if len(outputs) != len(views):
            reason = f"it returns {len(outputs)} outputs, and the reference {len(views)}"
            raise Failure("incorrect", reason, "shape")
        self._outputs = list(map(self._like, outputs, views))
        return [(t.data_ptr(), t.nbytes, t.is_contiguous()) for t in self._outputs]

    def _like(self, output: Any, view: View) -> torch.Tensor:
        if type(output) not in (torch.Tensor, torch.nn.Parameter):
            if isinstance(output, bool | int | float):
                output = torch.tensor(output, dtype=view.dtype)
            elif isinstance(output, torch.Tensor):
                kind = type(output).__name__
                raise Failure("rejected", f"it returns a {kind}, which could put off its work")
            else:
                reason = f"it returns a {type(output).__name__}, and not a tensor"
                raise Failure("incorrect", reason, "dtype")
        if output.shape != view.shape:
            reason = f"an output has the shape {list(output.shape)}, and not {list(view.shape)}"
            raise Failure("incorrect", reason, "shape")
        if output.dtype != view.dtype and not (
            self._may_narrow and output.dtype == view.narrowed().dtype
        ):
            raise Failure(
                "incorrect", f"an output is {output.dtype}, and not {view.dtype}", "dtype"
            )
        if output.device != self._device and output.dim():
            reason = f"an output is on {output.device}, and not on {self._device}"
            raise Failure("incorrect", reason, "dtype")
        tensor: torch.Tensor = output.resolve_conj().resolve_neg()
        return tensor if tensor.stride() == view.strides else tensor.contiguous()

    def _watched(self, *arguments: Any) -> Any:
        try:
            with _Operators() as seen:
                returned = self._function(*arguments)
        except Exception:  # Not everything can run under a dispatch mode.
            return self._function(*arguments)
        self._operators = sorted(seen.names)
        return returned

    def operators(self) -> list[str]:
        """Those of PyTorch's operators that did the work of the call that was watched."""
        return self._operators


class _Operators(TorchDispatchMode):
    _PLUMBING = ("empty", "new_empty", "zero", "copy", "clone", "_unsafe_view")

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # Otherwise a compiled function would run its operators one by one.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__.rstrip("_")
        if not func.is_view and not name.startswith(self._PLUMBING):
            self.names.add(name)
        return func(*args, **kwargs or {})
