"""GPU MODE: a task.yml that lists the task's files, its tests and its benchmarks."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import yaml  # type: ignore[import-untyped]
from pydantic import BaseModel, Field

from .._task import Code, Task, Workload, export, read
from .validation import RelativePath, validated

if TYPE_CHECKING:
    import torch


class _File(BaseModel):
    name: RelativePath
    source: str


class _Listing(BaseModel):
    files: list[_File]
    lang: Literal["py"] = "py"
    multi_gpu: Literal[False] = False
    tests: list[dict[str, Any]] = []
    benchmarks: list[dict[str, Any]] = Field(min_length=1)


class GpuModeTask(Task):
    moves_inputs = False

    def __init__(self, path: Path) -> None:
        try:
            listing = validated(_Listing, yaml.safe_load(read(path)), path.name)
        except yaml.YAMLError as error:
            raise ValueError(error) from None
        listed = [file for file in listing.files if file.source != "@SUBMISSION@"]
        files = {file.name: read(path.parent / file.source) for file in listed}
        if "reference.py" not in files:
            raise ValueError(f"{path.name} lists no reference.py")
        self.reference = Code(files, "reference.py")
        self.workloads = [
            Workload(", ".join(f"{k}={v}" for k, v in spec.items() if k != "seed"), spec, timed)
            for specs, timed in [(listing.tests, False), (listing.benchmarks, True)]
            for spec in specs
        ]

    def load(self, code: Code, device: torch.device, seed: int | None) -> Callable[..., Any]:
        # A candidate imports the task's files, so they come first.
        reference: Callable[..., Any] = export(self._module, "ref_kernel")
        if code.files[code.entry] == self.reference.files["reference.py"]:
            return reference
        candidate: Callable[..., Any] = export(code.imported("submission"), "custom_kernel")
        return candidate

    def draw(self, workload: Workload, device: torch.device, seed: int) -> tuple[Any, ...]:
        generate = export(self._module, "generate_input")
        seeded = "seed" in workload.spec or "seed" in inspect.signature(generate).parameters
        # Some tasks add their seed to their data, so it is kept small.
        return (generate(**workload.spec | ({"seed": seed % 2**20} if seeded else {})),)

    def complaint(self, arguments: Callable[[], tuple[Any, ...]], output: Any) -> str:
        found = export(self._module, "check_implementation")(*arguments(), output)
        if isinstance(found, bool):
            found = found, ""
        good, message = found if isinstance(found, tuple) else (not found, found)
        return "" if good else f"the task's check_implementation fails. {message}"

    def has_one_answer(self, arguments: Callable[[], tuple[Any, ...]], output: Any) -> bool:
        """A check that never calls the reference tests a property, as that of a factorisation."""
        called = set()
        sys.setprofile(lambda frame, _event, _argument: called.add(frame.f_code.co_name))
        try:
            self.complaint(arguments, output)
        finally:
            sys.setprofile(None)
        return "ref_kernel" in called
