"""Writes one call of an operator as a task in SOL-ExecBench's format."""

import json
import keyword
import re
import uuid
from pathlib import Path
from typing import Any

import torch

from .._frameworks import layouts
from . import kernels
from .calls import Call, tensors_in
from .work import named_arguments, written_tensors

_INPUTS = "inputs.safetensors"
# Such outputs are there for the backward pass, and need not be written at all.
_SCRATCH = re.compile(r"philox|rng|seed|offset|unused|reserve|debug|cum_seq")


def _imports(call: Call) -> str:
    """A custom operator is there once the module that defines it has been imported."""
    defined = torch._library.custom_ops.OPDEFS.get(call.name)
    modules = {defined._init_fn.__module__} - {"__main__"} if defined else []
    return "".join(f"import {module}\n" for module in modules)


class Task:
    def __init__(self, call: Call, max_bytes: int) -> None:
        """Copies the inputs, since the call may change them."""
        if (size := sum(tensor.nbytes for tensor in call.tensors)) > max_bytes:
            raise ValueError(
                f"the inputs of {call.name} take {size:,} bytes, and max_bytes is {max_bytes:,}"
            )
        self._call = call
        self._on_gpu = any(tensor.is_cuda for tensor in call.tensors)
        self._inputs: dict[str, torch.Tensor] = {}
        self._written: list[str] = []
        self._fresh: dict[str, torch.Tensor] = {}  # outputs that the reference allocates
        if call.kernel:
            self._preamble, self._callee, last = kernels.launcher(call)
            arguments = kernels.named_arguments(call)
            written, outputs = kernels.written_tensors(call)
        else:
            self._preamble, self._callee, last = _imports(call), f"torch.ops.{call.operator}", []
            arguments = [(argument.name, value) for argument, value in named_arguments(call)]
            written, outputs = written_tensors(call), []
        self._passed = []
        for argument, value in arguments:
            name = "input" if argument == "self" else argument + "_" * keyword.iskeyword(argument)
            if any(value is output for output in outputs):
                source, self._fresh[name] = name, value
            else:
                source = self._source(name, value, written)
            self._passed.append(f"{argument}={source}" if argument in call.kwargs else source)
        self._passed += last
        self._layouts = layouts.describe(self._inputs)
        self._copies = {
            name: tensor.detach().to("cpu", copy=True).contiguous()
            for name, tensor in self._inputs.items()
        }

    def _source(self, name: str, value: Any, written: list[torch.Tensor]) -> str:
        """A tensor becomes an input of the task, and anything else is written out."""
        if isinstance(value, torch.Tensor) and value.is_cpu and self._on_gpu:
            if value.dim():
                raise ValueError(f"{self._call.name} has an input on the host, and a task cannot")
            return f"torch.tensor({self._source(name, value.item(), [])}, dtype={value.dtype})"
        if isinstance(value, torch.Tensor):
            self._inputs[name] = value
            if any(value is tensor for tensor in written):
                self._written.append(name)
            return name
        if isinstance(value, list | tuple):
            parts = [self._source(f"{name}_{i}", each, written) for i, each in enumerate(value)]
            return f"[{', '.join(parts)}]"
        if isinstance(value, torch.device):
            return f"torch.device({value.type!r})"
        return "None" if isinstance(value, torch.Generator) else kernels.literal(value)

    def run(self) -> Any:
        """Makes the call, and notes how to pick the outputs from what it returns."""
        returned = self._call.run()
        results = self._call.operator._schema.returns if self._call.operator else []
        if "batch_norm" in self._call.name:
            results = results[:3]  # The rest is scratch that has no name.
        picked = (
            {"result": returned}
            if len(results) == 1
            else {
                f"result[{i}]": returned[i]
                for i, r in enumerate(results)
                if not _SCRATCH.search(r.name)
            }
        )
        outputs = dict(self._fresh)
        for source, value in picked.items():
            if isinstance(value, list | tuple):
                outputs |= {f"{source}[{i}]": each for i, each in enumerate(value)}
            else:
                outputs[source] = value
        for name in self._written:
            if not any(self._inputs[name] is tensor for tensor in tensors_in(returned)):
                outputs[name] = self._inputs[name]
        self._outputs = {
            source: torch.as_tensor(value).to("meta")
            for source, value in outputs.items()
            if value is not None and torch.as_tensor(value).numel()
        }
        self._inputs = {}
        return returned

    def _reference(self) -> str:
        lines = [
            f"{name} = torch.empty_strided({tuple(t.shape)}, {t.stride()}, dtype={t.dtype}, "
            f"device={t.device.type!r})"
            for name, t in self._fresh.items()
        ]
        assigned = "result = " if self._call.operator else ""
        lines.append(f"{assigned}{self._callee}({', '.join(self._passed)})")
        lines.append(f"return {', '.join(self._outputs)}")
        head = f"import torch\n{self._preamble}\n\ndef run({', '.join(self._copies)}):\n"
        return head + "".join(f"    {line}\n" for line in lines)

    def write(self, folder: Path) -> None:
        from safetensors.torch import save_file

        if not self._outputs:
            raise ValueError(f"{self._call.name} has no output to judge")
        axes: dict[str, Any] = {}

        def spec(tensor: torch.Tensor) -> dict[str, Any]:
            axes.update({f"n{size}": {"type": "const", "value": size} for size in tensor.shape})
            dtype = str(tensor.dtype).removeprefix("torch.")
            return {"shape": [f"n{size}" for size in tensor.shape], "dtype": dtype}

        reference, site = self._reference(), self._call.site
        definition = {
            "name": re.sub(r"\W+", "_", site.name),
            "description": f"{site.name}({site.arguments}), called by {site.module or 'the step'}",
            "inputs": {name: spec(tensor) for name, tensor in self._copies.items()},
            "outputs": {f"result_{i}": spec(t) for i, t in enumerate(self._outputs.values())},
            "axes": axes,
            "reference": reference,
        }
        stored = {"type": "safetensors", "path": _INPUTS}
        inputs = {name: stored | {"tensor_key": name} for name in self._copies}
        files = {
            "definition.json": json.dumps(definition, indent=2) + "\n",
            "workload.jsonl": json.dumps({"uuid": str(uuid.uuid4()), "axes": {}, "inputs": inputs})
            + "\n",
            "reference.py": reference,
        }
        if not (folder / _INPUTS).exists() and any((folder / name).exists() for name in files):
            raise FileExistsError(f"{folder} holds another kind of task, which is left as it is")
        folder.mkdir(parents=True, exist_ok=True)
        save_file(self._copies, folder / _INPUTS, {layouts.METADATA_KEY: json.dumps(self._layouts)})
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
