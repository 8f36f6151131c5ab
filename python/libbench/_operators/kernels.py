"""What it takes to save a Triton kernel's launch, be it a user's or torch.compile's, as a task."""

import inspect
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

    def after_launch(poisoned: int | None = None) -> dict[int, torch.Tensor]:
        copies = layouts.laid_out(start, places)
        if poisoned:
            layouts.without_broadcast(copies[poisoned]).fill_(torch.nan)
        args = tuple(copies.get(id(value), value) for value in call.args)
        kwargs = {name: copies.get(id(value), value) for name, value in call.kwargs.items()}
        replace(call, args=args, kwargs=kwargs).run()
        return copies

    def differing(ours: dict[int, torch.Tensor], theirs: dict[int, torch.Tensor]) -> list[int]:
        return [key for key in tensors if not torch.equal(_bits(ours[key]), _bits(theirs[key]))]

    end = after_launch()
    written = differing(start, end)
    outputs = [key for key in written if key in floats and not differing(after_launch(key), end)]
    return [tensors[key] for key in written], [tensors[key] for key in outputs]


def _bits(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(-1).contiguous().view(torch.uint8)


def launcher(call: Call) -> tuple[str, str, list[str]]:
    """The kernel's source, the function that launches it, and that function's last arguments."""
    if _is_inductors(call):
        source = Path(call.kernel.filename).read_text("utf-8")
        return source, f"{call.name}.run", ["stream=torch.cuda.current_stream().cuda_stream"]
    grid = call.launch["grid"]
    if callable(grid):
        parameters = inspect.signature(call.kernel.fn).parameters.values()
        grid = grid({p.name: p.default for p in parameters} | dict(named_arguments(call)))
    definitions: dict[str, str] = {"triton": "import triton\n"}
    _define(call.name, call.kernel, definitions)
    return "".join(definitions.values()), f"{call.name}[{tuple(grid)}]", []


def _define(name: str, value: Any, definitions: dict[str, str]) -> None:
    """Adds the source of a global, after that of the globals which it uses."""
    triton = sys.modules["triton"]
    if name in definitions:
        return
    if isinstance(value, ModuleType):
        definitions[name] = f"import {value.__name__} as {name}\n"
    elif isinstance(value, triton.language.constexpr):
        definitions[name] = f"{name} = triton.language.constexpr({value.value!r})\n"
    elif (module := getattr(value, "__module__", "")).startswith("triton.") and callable(value):
        definitions[name] = f"from {module} import {value.__name__} as {name}\n"
    elif isinstance(value, triton.JITFunction):
        definitions[name] = ""
        for used, defined in value.fn.__globals__.items():
            if used in set(re.findall(r"(?<![.\w])\w+", value.src)):
                _define(used, defined, definitions)
        del definitions[name]
        alias = "" if name == value.__name__ else f"{name} = {value.__name__}\n"
        definitions[name] = f"\n\n@triton.jit\n{value.src}{alias}"
