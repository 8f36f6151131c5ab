"""KernelBench: a Python file with Model, get_inputs and get_init_inputs."""

from __future__ import annotations

import ast
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._task import Code, Task, Tolerance, Workload, export

if TYPE_CHECKING:
    import torch


class KernelBenchTask(Task):
    def __init__(self, path: Path) -> None:
        self.reference = Code.of_file(path)
        self.workloads = [Workload(path.stem)]
        # The referee learns these from the reference, and they travel with the task from there.
        self._constant_weights: set[tuple[int, float]] | None = None
        ast.parse(self.reference.files[path.name], path.name)

    def load(self, code: Code, device: torch.device, seed: int | None) -> Callable[..., Any]:
        import torch

        from .._weights import ParallelDraws

        torch.set_grad_enabled(False)
        make_arguments = export(self._module, "get_init_inputs")
        if code.files[code.entry] == self.reference.files[self.reference.entry]:
            kind = export(self._module, "Model")
        else:
            # KernelBench runs a candidate among the task's own names.
            kind = export(code.imported("candidate", vars(self._module)), "ModelNew")
        torch.manual_seed(seed or 0)
        arguments = [a.to(device) if torch.is_tensor(a) else a for a in make_arguments()]
        torch.manual_seed(seed or 0)
        # Where nothing is computed, the weights are stand-ins, and those cannot be moved.
        with torch.device(device) if seed is None else ParallelDraws():
            model: torch.nn.Module = kind(*arguments)
        if seed is None:
            return model
        self._vary_constant_weights(model, seed)
        return model.to(device)

    def draw(self, workload: Workload, device: torch.device, seed: int) -> tuple[Any, ...]:
        return tuple(export(self._module, "get_inputs")())

    def tolerance(self, workload: Workload, dtype: torch.dtype) -> Tolerance:
        allowed = 1e-2 if dtype.itemsize < 4 else 1e-4
        return Tolerance(allowed, allowed)

    def _vary_constant_weights(self, model: torch.nn.Module, seed: int) -> None:
        """A norm's weights start as ones and zeros, so a candidate could leave them out.

        The new values depend on a weight's size alone, since a candidate names and orders its own.
        """
        import torch

        found = []
        for weight in model.parameters():
            first = weight.flatten()[:1].tolist() if weight.is_floating_point() else []
            if first in ([0], [1]) and bool((weight == first[0]).all()):
                found.append((weight, (weight.numel(), first[0])))
        if self._constant_weights is None:
            self._constant_weights = {kind for _, kind in found}
        for weight, (size, value) in found:
            if (size, value) in self._constant_weights:
                generator = torch.Generator().manual_seed(seed + 2 * size + int(value))
                noise = torch.randn(weight.shape, generator=generator, device="cpu")
                weight.add_(noise.to(weight), alpha=0.25)
                self.hint = (
                    ". Parameters that start as ones or zeros get other values after the "
                    "constructor, so each call must read them"
                )
