"""SOL-ExecBench: a definition.json with a workload.jsonl beside it, and solutions in JSON."""

from __future__ import annotations

import functools
import inspect
import json
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._task import Code, Task, Tolerance, Workload, digest_of, export, read
from . import sol_schema as schema
from .validation import validated

if TYPE_CHECKING:
    import torch


class SolTask(Task):
    def __init__(self, path: Path) -> None:
        self.definition = validated(schema.Definition, json.loads(read(path)), path.name)
        self.reference = Code({"reference.py": self.definition.reference.encode()}, "reference.py")
        self._folder = path.resolve().parent
        lines = read(path.with_name("workload.jsonl")).decode("utf-8-sig").splitlines()
        self.workloads = [
            self._read_workload(line, f"workload.jsonl, line {number}")
            for number, line in enumerate(lines, 1)
            if line.strip()
        ]
        if not self.workloads:
            raise ValueError("workload.jsonl is empty")

    def _read_workload(self, line: str, where: str) -> Workload:
        try:
            spec = validated(schema.WorkloadSpec, json.loads(line), where)
        except json.JSONDecodeError as error:
            raise ValueError(f"{where}: {error.msg}") from None
        for name, axis in self.definition.axes.items():
            if axis.type == "var" and name not in spec.axes:
                raise ValueError(f"{where}: the axis {name} has no value")
        for given in spec.inputs.values():
            if given.type == "safetensors":
                self.stored_file(given.path)
        return Workload(spec.uuid, spec)

    def stored_file(self, path: str) -> Path:
        """Published paths start at the root of their data set, which is some folder above."""
        for folder in [self._folder, *self._folder.parents, Path.cwd()]:
            if (folder / path).is_file():
                return folder / path
        raise ValueError(f"{path} is not in the task's folder, in one above, or in the current one")

    @functools.cached_property
    def digest(self) -> str:
        inputs = [given for w in self.workloads for given in w.spec.inputs.values()]
        files = [
            self.stored_file(each.path).stat() for each in inputs if each.type == "safetensors"
        ]
        return digest_of(self.definition, self.workloads, [(f.st_size, f.st_mtime) for f in files])

    def read_candidate(self, path: Path) -> Code:
        if path.suffix != ".json":
            return Code.of_file(path)
        solution = validated(schema.Solution, json.loads(read(path)), path.name)
        files = {
            s.path: s.content.encode() if s.content else read(path.parent / s.path)
            for s in solution.sources
        }
        entry = solution.spec.entry_point.partition("::")[0]
        if entry not in files:
            raise ValueError(f"the entry point's file, {entry}, is not among the sources")
        return Code(files, entry, options=schema.options_of(solution))

    def load(self, code: Code, device: torch.device, seed: int | None) -> Callable[..., Any]:
        if code == self.reference:
            module = self._module
        elif code.options and not code.entry.endswith(".py"):
            module = _built(code)
        else:
            module = code.imported("candidate")
        function = export(module, code.options.get("function", "run"))

        @functools.wraps(function)
        def with_outputs_in_order(*arguments: Any) -> Any:
            outputs = function(*arguments)
            named = isinstance(outputs, dict)
            return [outputs.get(name) for name in self.definition.outputs] if named else outputs

        return with_outputs_in_order

    def takes_outputs(self, code: Code, function: Callable[..., Any]) -> bool:
        if code.options:
            return bool(code.options["takes_outputs"])
        parameters = inspect.signature(function).parameters.values()
        return sum(p.default is p.empty for p in parameters) > len(self.definition.inputs)

    def draw(self, workload: Workload, device: torch.device, seed: int) -> tuple[Any, ...]:
        from .sol_inputs import draw

        return draw(self, workload.spec, device)

    def custom_inputs(self, values: dict[str, Any], device: torch.device) -> dict[str, Any]:
        name = self.definition.custom_inputs_entrypoint or "custom_inputs_entrypoint"
        return dict(export(self._module, name)(values, device))

    def tolerance(self, workload: Workload, dtype: torch.dtype) -> Tolerance:
        given = workload.spec.tolerance
        stated = "required_matched_ratio" in given.model_fields_set
        ratio = given.required_matched_ratio
        return Tolerance(given.max_atol, given.max_rtol, ratio, given.max_error_cap, stated)


def _built(code: Code) -> ModuleType:
    from torch.utils import cpp_extension

    folder, _ = code.staged()
    cutlass = Path(os.environ.get("CUTLASS_DIR", "/usr/local/cutlass"))
    flags = code.options["flags"]
    module: ModuleType = cpp_extension.load(
        "benchmark_kernel",  # A solution may have this name in its PYBIND11_MODULE.
        [str(folder / f) for f in code.files if f.endswith((".cu", ".cpp", ".cc", ".cxx", ".c"))],
        extra_cflags=flags.get("cflags"),
        extra_cuda_cflags=flags.get("cuda_cflags"),
        extra_ldflags=flags.get("ld_flags"),
        extra_include_paths=[str(folder), f"{cutlass}/include", f"{cutlass}/tools/util/include"],
    )
    return module
