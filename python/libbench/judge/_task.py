"""What the judge needs from a task and a candidate, whatever their format.

Both are plain data that travels between processes and machines. Reading them runs none of their
code: that happens only in the judge's child processes, and only those import PyTorch.
"""

from __future__ import annotations

import functools
import hashlib
import importlib.machinery
import importlib.util
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ._verdict import Failure

if TYPE_CHECKING:
    import torch

LARGEST_FILE = 64 << 20


@dataclass(frozen=True)
class Tolerance:
    """An element matches within `absolute + relative * |expected|`."""

    absolute: float
    relative: float
    matched_ratio: float = 1.0
    error_cap: float | None = None
    # Only a task that states its ratio may have elements that are wholly wrong.
    allows_outliers: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    spec: Any = None  # the format's own description
    timed: bool = True


@dataclass(frozen=True)
class Code:
    """Source files by their relative paths, and the one to start from."""

    files: Mapping[str, bytes]
    entry: str
    # Where the entry was read from. It runs from there if it can, so that it finds its neighbours.
    origin: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_file(cls, path: Path) -> Code:
        return cls({path.name: read(path)}, path.name, path.resolve())

    @property
    def digest(self) -> str:
        return digest_of(sorted(self.files.items()), self.entry, self.options)

    def staged(self) -> tuple[Path, Path]:
        """Returns the folder that holds the files on this machine, and the entry's path."""
        origin = self.origin
        if origin and origin.is_file() and origin.read_bytes() == self.files[self.entry]:
            return origin.parent, origin
        folder = cache_folder(self.digest)
        for name, content in self.files.items():
            if not (path := folder / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path, content)
        return folder, folder / self.entry

    def imported(self, name: str, inherited: Mapping[str, Any] | None = None) -> ModuleType:
        root, path = self.staged()
        sys.path[:0] = [str(path.parent), str(root)]
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        spec = importlib.util.spec_from_loader(name, loader)
        assert spec
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module).update({k: v for k, v in (inherited or {}).items() if k[:2] != "__"})
        loader.exec_module(module)
        return module


class Task(ABC):
    workloads: list[Workload]
    reference: Code
    # Whether the inputs are made on the default device, and all belong on the judge's.
    moves_inputs = True
    # This follows the reason if a candidate is wrong from its first call.
    hint = ""

    @functools.cached_property
    def _module(self) -> ModuleType:
        return self.reference.imported("reference")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_module"}

    @functools.cached_property
    def digest(self) -> str:
        return digest_of(self.reference.digest, self.workloads)

    def read_candidate(self, path: Path) -> Code:
        return Code.of_file(path)

    @abstractmethod
    def load(self, code: Code, device: torch.device, seed: int | None) -> Callable[..., Any]:
        """Runs the reference's or a candidate's code, and returns the function to call.

        Weights follow from the seed. Without one, their values do not matter.
        """

    @abstractmethod
    def draw(self, workload: Workload, device: torch.device, seed: int) -> tuple[Any, ...]:
        """Makes the arguments of one call. The random generators have been seeded."""

    def takes_outputs(self, code: Code, function: Callable[..., Any]) -> bool:
        """Whether the function is passed its outputs after its inputs."""
        return False

    def tolerance(self, workload: Workload, dtype: torch.dtype) -> Tolerance | None:
        return None

    def complaint(self, arguments: Callable[[], tuple[Any, ...]], output: Any) -> str:
        """What the task's own check has against an output, if anything."""
        return ""

    def has_one_answer(self, arguments: Callable[[], tuple[Any, ...]], output: Any) -> bool:
        """Whether a right output has to be close to the reference's, which is `output`."""
        return True


def export(module: ModuleType, name: str) -> Any:
    if not hasattr(module, name):
        raise Failure("compile-error", f"{Path(module.__file__ or '').name} defines no {name}")
    return getattr(module, name)


def read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise ValueError(f"{path} is larger than {LARGEST_FILE >> 20} MiB")
    return content


def write(path: Path, content: bytes) -> None:
    """A kill never leaves half a file."""
    target = path.resolve()
    partial = target.with_name(f".libbench-{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(target)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cache_folder(name: str) -> Path:
    """Builds are kept from run to run, beside PyTorch's own extensions."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("TORCH_EXTENSIONS_DIR") or caches / "torch_extensions")
    folder = root.absolute() / "libbench" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
