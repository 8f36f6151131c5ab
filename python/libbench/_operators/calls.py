"""Sees each call of an operator or a Triton kernel, and which module made it."""

import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import torch
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode

from .. import _core
from .._frameworks import versions

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_SHORT_NAMES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i", "complex": "c"}


@dataclass(frozen=True)
class Site:
    """Calls that agree in all of these share a row."""

    name: str
    module: str
    arguments: str


@dataclass
class Call:
    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    module: str
    kernel: Any = None  # Triton's or Inductor's
    launch: dict[str, Any] = field(default_factory=dict)  # its grid or its stream

    @property
    def operator(self) -> Any:
        """PyTorch's overload, or None for a Triton kernel."""
        return self.function if isinstance(self.function, torch._ops.OpOverload) else None

    @property
    def tensors(self) -> list[torch.Tensor]:
        return tensors_in((self.args, self.kwargs))

    @property
    def site(self) -> Site:
        named = [f"{name}={_text(value)}" for name, value in self.kwargs.items()]
        return Site(self.name, self.module, ", ".join([*map(_text, self.args), *named]))

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)


def labelled(call: Call, label: str) -> Any:
    """Runs a call, and has the recording that is under way label what it launches."""
    _core.label(label)
    try:
        return call.run()
    finally:
        _core.label("")


def tensors_in(structure: object) -> list[torch.Tensor]:
    return [leaf for leaf in _pytree.tree_leaves(structure) if isinstance(leaf, torch.Tensor)]


def is_dense(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested


def _text(argument: object) -> str:
    """This is the same in every step and process, so it leaves out values such as rates."""
    if isinstance(argument, torch.Tensor):
        dtype = str(argument.dtype).removeprefix("torch.")
        dtype = re.sub(r"^[a-z]+", lambda kind: _SHORT_NAMES.get(kind[0], kind[0]), dtype)
        if not is_dense(argument):
            return f"{dtype}[{argument.layout}]"
        strides = "" if argument.is_contiguous() else f":{list(argument.stride())}"
        return f"{dtype}{list(argument.shape)}{strides}".replace(" ", "")
    if isinstance(argument, list | tuple):
        shown = [
            *map(_text, argument[:6]),
            *[f"and {len(argument) - 6} more"] * (len(argument) > 6),
        ]
        return f"[{','.join(shown)}]"
    if argument is None or isinstance(argument, int | str | torch.dtype):
        return str(argument).removeprefix("torch.")
    return type(argument).__name__


class _Modules:
    """Finds the calling module on the stack. Hooks would turn PyTorch's fast paths off, and make a
    compiled model compile again."""

    def __init__(self) -> None:
        self._paths: dict[torch.nn.Module, dict[torch.nn.Module, str]] = {}
        self._by_autograd_node: dict[int, str] = {}

    def calling(self) -> str:
        modules = []
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_code is torch.nn.Module._call_impl.__code__:
                modules.append(frame.f_locals["self"])
            frame = frame.f_back
        if node := torch._C._current_autograd_node():
            return f"{self._by_autograd_node.get(node._sequence_nr(), '')} (backward)".strip()
        path = self._path(modules) if modules else ""
        # Autograd has made this operator's node already, if it needs one.
        self._by_autograd_node.setdefault(torch.autograd._get_sequence_nr() - 1, path)
        return path

    def _path(self, innermost_first: list[torch.nn.Module]) -> str:
        root = innermost_first[-1]
        if root not in self._paths:
            self._paths[root] = {module: name for name, module in root.named_modules()}
        paths = self._paths[root]
        path = next(paths[module] for module in innermost_first if module in paths)
        # torch.compile's wrapper is no part of the model, and repeated layers share their rows.
        path = re.sub(r"\._orig_mod\b|^_orig_mod\.?", "", path)
        return (
            re.sub(r"(?<![^.])\d+(?=\.)", "*", path)
            or type(getattr(root, "_orig_mod", root)).__name__
        )


@functools.cache
def _is_made_of_others(operator: Any) -> bool:
    """Autograd takes such an operator apart, as `linear` into `mm`, but not in inference mode."""
    if operator.namespace != "aten" or not torch._C._dispatch_has_kernel(operator.name()):
        return False
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    return has(_COMPOSITE) and not any(map(has, ["CPU", "CUDA", "CompositeExplicitAutograd"]))


class _Interceptor(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, handle: Callable[[Call], Any]) -> None:
        super().__init__()
        self._handle = handle
        self._modules = _Modules()
        self._inside = False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Hiding from Dynamo imports it, which takes seconds.

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # Otherwise a compiled model would run its operators one by one.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not isinstance(func, torch._ops.OpOverload):
            return self.intercept(func.name(), func, args, kwargs or {})
        if _is_made_of_others(func):
            with self:
                return func._op_dk(_COMPOSITE, *args, **kwargs or {})
        return self.intercept(func._schema.name, func, args, kwargs or {})

    def intercept(
        self, name: str, function: Any, args: Any, kwargs: dict[str, Any], **of_kernel: Any
    ) -> Any:
        """What a call does in turn, as a custom operator launches a kernel, is part of it."""
        if self._inside or torch.compiler.is_compiling():
            return function(*args, **kwargs)
        self._inside = True
        try:
            return self._handle(
                Call(name, function, args, kwargs, self._modules.calling(), **of_kernel)
            )
        finally:
            self._inside = False


class _InterceptorHiddenFromDynamo(_Interceptor):
    __torch_dispatch__ = _Interceptor.__torch_dispatch__

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return True


@contextlib.contextmanager
def intercepting(handle: Callable[[Call], Any]) -> Iterator[None]:
    """Has `handle` make each call of this thread, and of its backward passes."""
    compiles = "torch._dynamo" in sys.modules
    interceptor = (_InterceptorHiddenFromDynamo if compiles else _Interceptor)(handle)
    with contextlib.ExitStack() as stack:
        # Triton's kernels and Inductor's do not pass through the dispatcher.
        for module, launcher in [
            ("triton.runtime.jit", "JITFunction"),
            ("torch._inductor.runtime.triton_heuristics", "CachingAutotuner"),
        ]:
            if kind := getattr(sys.modules.get(module), launcher, None):
                stack.callback(setattr, kind, "run", kind.run)
                kind.run = _intercepted(kind.run, interceptor)
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(interceptor)
        frames = _compiled_frames()
        yield
    if _compiled_frames() != frames:  # PyTorch 2.9 compiles anew for each call, and then gives up.
        versions.require("torch", "2.10", "watching a compiled step")


def _compiled_frames() -> int:
    dynamo = sys.modules.get("torch._dynamo.utils")
    return dynamo.counters["frames"]["total"] if dynamo else 0


def _intercepted(launch: Callable[..., Any], interceptor: _Interceptor) -> Callable[..., Any]:
    def run(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("warmup"):
            return launch(kernel, *args, **kwargs)
        how = {key: kwargs.pop(key) for key in ("grid", "warmup", "stream") if key in kwargs}
        name = getattr(kernel, "inductor_meta", {}).get("kernel_name") or kernel.fn.__name__
        return interceptor.intercept(
            name,
            lambda *a, **k: launch(kernel, *a, **k, **how),
            args,
            kwargs,
            kernel=kernel,
            launch=how,
        )

    return run


@contextlib.contextmanager
def same_random_state() -> Iterator[None]:
    gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(gpus):
        yield
