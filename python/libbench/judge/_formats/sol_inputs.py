"""The inputs of a SOL-ExecBench workload."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors
import torch

from ..._frameworks import layouts
from . import sol_schema as schema
from .sol_execbench import SolTask

# A random input is normal, unless its name says that such values would mean nothing.
_VALUES_BY_NAME: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    r"(.*_)?(r?std|var|variance)\d*": lambda x: x.abs() + 0.1,
    r"(rope_)?cos(_cached)?": torch.cos,
    r"(rope_)?sin(_cached)?": torch.sin,
    r"probs|(attn|attention|routing)_weights": lambda x: x.softmax(-1),
    r"A_cumsum": lambda x: (-0.1 * x.sigmoid()).cumsum(-1),
    r"A_log": lambda x: -1 - 4 * x.sigmoid(),
    r"A|g": lambda x: -x.sigmoid(),
    r".*norm\d*_weight": lambda x: 1 + x / 4,
    r"(attention|causal)_mask": lambda x: (
        torch.full_like(x, -1e4).triu(1) if x.shape[-2:-1] == x.shape[-1:] else (x > 0).float()
    ),
    r".*_mask": lambda x: (x > 0).float(),
    r"(.*_)?(weights?|projs?)\d*": lambda x: x / x.shape[-1] ** 0.5 if x.dim() > 1 else x,
}


def draw(task: SolTask, workload: schema.WorkloadSpec, device: torch.device) -> tuple[Any, ...]:
    given = workload.inputs
    sizes = _axes(task.definition, workload)
    values = {name: each.value for name, each in given.items() if each.type == "scalar"}
    if any(each.type == "custom" for each in given.values()):
        values = task.custom_inputs(sizes | values, device) | values
    files: dict[Path, dict[str, torch.Tensor]] = {}
    for name, spec in task.definition.inputs.items():
        if name in given and given[name].type == "safetensors":
            path = task.stored_file(given[name].path)
            if path not in files:
                keys = frozenset(g.tensor_key for g in given.values() if g.type == "safetensors")
                files[path] = layouts.laid_out(*_load(path, keys, str(device)))
            values[name] = files[path][given[name].tensor_key]
        elif name not in values:
            shape = [_evaluate(str(size), sizes) for size in spec.shape or []]
            tensor = _random(name, shape, spec.dtype)
            values[name] = tensor.item() if spec.shape is None else tensor
    return tuple(values[name] for name in task.definition.inputs)


def _axes(definition: schema.Definition, spec: schema.WorkloadSpec) -> dict[str, Any]:
    axes = definition.axes.items()
    sizes = {name: axis.value for name, axis in axes if axis.type == "const"} | spec.axes
    for name, axis in axes:
        if axis.type == "expr":
            sizes[name] = _evaluate(axis.expression, sizes)
    return sizes


@functools.lru_cache(maxsize=4)
def _load(path: Path, keys: frozenset[str], device: str) -> tuple[dict[str, torch.Tensor], Any]:
    """Returns those of the keys that the file has, and the layouts that `save_task` left."""
    with safetensors.safe_open(path, "pt", device) as file:
        tensors = {key: file.get_tensor(key) for key in keys & set(file.keys())}
        return tensors, json.loads((file.metadata() or {}).get(layouts.METADATA_KEY, "{}"))


def _evaluate(expression: str, sizes: dict[str, Any]) -> int:
    return int(eval(expression, {"__builtins__": {}}, sizes))


def _random(name: str, shape: list[int], dtype_name: str) -> torch.Tensor:
    if dtype_name.startswith("float4"):  # Each byte holds two values.
        packed = torch.randint(256, [*shape[:-1], shape[-1] // 2], dtype=torch.uint8)
        return packed.view(torch.float4_e2m1fn_x2)
    dtype = getattr(torch, dtype_name)
    if dtype == torch.bool:
        return torch.randint(2, shape, dtype=dtype)
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return torch.randint(max(limits.min, -1024), min(limits.max, 1024), shape, dtype=dtype)
    values = torch.randn(shape)
    if dtype.itemsize == 1:
        return values.clamp(-2, 2).to(dtype)
    for pattern, shaped in _VALUES_BY_NAME.items():
        if shape and re.fullmatch(pattern, name):
            return shaped(values).to(dtype)
    return values.to(dtype)
