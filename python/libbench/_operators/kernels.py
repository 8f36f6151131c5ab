"""What it takes to save a Triton kernel's launch, be it a user's or torch.compile's, as a task."""

import inspect
import math
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from .._frameworks import layouts
from .calls import Call


def named_arguments(call: Call) -> list[tuple[str, Any]]:
    """Inductor may pass the size of the grid after the kernel's own arguments."""
    kernel = call.kernel
    names = list(kernel.triton_meta["signature"] if _is_inductors(call) else kernel.arg_names)
    names += [f"argument_{i}" for i in range(len(names), len(call.args))]
    return [*zip(names, call.args, strict=False), *call.kwargs.items()]


def _is_inductors(call: Call) -> bool:
    return hasattr(call.kernel, "inductor_meta")


def written_tensors(call: Call) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Returns those that the kernel writes, and those among them whose contents do not matter.

    A kernel has no schema, so it is tried on copies. Their values are moved, because an output
    often holds the right answer already, from the step before.
    """
    tensors = {id(t): t for t in call.tensors}
    places = layouts.describe(tensors)
    start = layouts.laid_out({key: t.detach() for key, t in tensors.items()}, places)
    floats = {key for key, t in tensors.items() if t.is_floating_point() and t.itemsize > 1}
    for key in floats:
        values = layouts.without_broadcast(start[key])
        values.mul_(1 - torch.rand_like(values) / 4)

    def after_launch(spoiled: int | None = None) -> dict[int, torch.Tensor]:
        copies = layouts.laid_out(start, places)
        if spoiled:  # Zero is safe as an index, a length or a mask.
            layouts.without_broadcast(copies[spoiled]).fill_(torch.nan if spoiled in floats else 0)
        args = tuple(copies.get(id(value), value) for value in call.args)
        kwargs = {name: copies.get(id(value), value) for name, value in call.kwargs.items()}
        replace(call, args=args, kwargs=kwargs).run()
        return copies

    def differing(ours: dict[int, torch.Tensor], theirs: dict[int, torch.Tensor]) -> list[int]:
        return [key for key in tensors if not torch.equal(_bits(ours[key]), _bits(theirs[key]))]

    end = after_launch()
    written = differing(start, end)
    integers = [key for key, t in start.items() if key not in floats and _can_be_zeroed(t)]
    doubtful = [key for key in written if key in floats] + integers
    outputs = [key for key in doubtful if not differing(after_launch(key), end)]
    return [tensors[key] for key in written], [tensors[key] for key in outputs]


def _can_be_zeroed(tensor: torch.Tensor) -> bool:
    """Large integers may be addresses, and with zeros it would show nothing."""
    holds_addresses = tensor.itemsize == 8 and bool((tensor.view(torch.int64) >> 40 > 0).any())
    return not holds_addresses and bool(_bits(tensor).any())


def _bits(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(-1).contiguous().view(torch.uint8)


def launcher(call: Call) -> tuple[str, str, list[str]]:
    """The kernel's source, the function that launches it, and that function's last arguments."""
    if _is_inductors(call):
        source = Path(call.kernel.filename).read_text("utf-8")
        # Inductor would tune it again in each process, and not always choose what the model ran.
        config = call.kernel.launchers[0].config
        choice = f"{config.kwargs}, num_warps={config.num_warps}, num_stages={config.num_stages}"
        source += (
            f"\n\n{call.name}.configs = [triton.Config({choice})]\n"
            f"{call.name}.inductor_meta.update(dynamic_scale_rblock=False, "
            "coordinate_descent_tuning=False)\n"
        )
        return source, f"{call.name}.run", ["stream=torch.cuda.current_stream().cuda_stream"]
    grid = call.launch["grid"]
    if callable(grid):
        parameters = inspect.signature(call.kernel.fn).parameters.values()
        grid = grid({p.name: p.default for p in parameters} | dict(named_arguments(call)))
    definitions = _Definitions()
    definitions.add(call.name, call.kernel)
    for _, value in named_arguments(call):
        if isinstance(value, sys.modules["triton"].JITFunction):
            definitions.add(value.__name__, value)
    return definitions.source, f"{call.name}[{tuple(grid)}]", []


def literal(value: Any) -> str:
    """The source of an argument or a constant that is no tensor."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if triton := sys.modules.get("triton"):
        if isinstance(value, triton.language.constexpr):
            return f"triton.language.constexpr({literal(value.value)})"
        if isinstance(value, triton.JITFunction):
            return str(value.__name__)
    text = repr(value)
    if not isinstance(value, int | float | complex | str) and not re.fullmatch(r"[\w., ()]+", text):
        raise ValueError(f"a task cannot hold a {type(value).__name__}")
    return text


class _Definitions:
    """The source of some globals, each after those which it uses."""

    def __init__(self) -> None:
        self.source = "import triton\n"
        self._values: dict[str, Any] = {"triton": sys.modules["triton"]}

    def add(self, name: str, value: Any) -> None:
        if name in self._values:
            if self._values[name] is not value and repr(self._values[name]) != repr(value):
                raise ValueError(
                    f"the kernel's modules give {name} two meanings, and a task has one"
                )
            return
        triton, module = sys.modules["triton"], getattr(value, "__module__", "")
        if isinstance(value, ModuleType):
            text = f"import {value.__name__} as {name}\n"
        elif isinstance(value, triton.language.constexpr | triton.language.dtype | int | float):
            text = f"{name} = {literal(value)}\n"
        elif module.startswith("triton.") and hasattr(value, "__name__"):
            text = f"from {module} import {value.__name__} as {name}\n"
        elif isinstance(value, triton.JITFunction):
            self._values[name] = value
            # A parameter hides a global of its name, and the kernel's own may be its tuner's.
            used = set(re.findall(r"(?<![.\w])\w+", value.src))
            used -= {value.__name__, *value.fn.__code__.co_varnames}
            for global_name in sorted(used & value.fn.__globals__.keys()):
                self.add(global_name, value.fn.__globals__[global_name])
            alias = "" if name == value.__name__ else f"{name} = {value.__name__}\n"
            text = f"\n\n@triton.jit\n{value.src}{alias}"
        else:
            return
        self._values[name] = value
        self.source += text
