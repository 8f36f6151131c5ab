"""The published formats of tasks. Each is imported, with its libraries, only when it is met."""

from pathlib import Path

from .._task import Task
from .._verdict import Failure, shortened


def read_task(path: Path) -> Task:
    """Takes a task's folder, or its main file."""
    try:
        if definition := _main_file(path, "definition.json", "workload.jsonl", "reference.py"):
            from .sol_execbench import SolTask

            return SolTask(definition)
        if listing := _main_file(path, "task.yml", "task.py", "reference.py"):
            from .gpu_mode import GpuModeTask

            return GpuModeTask(listing)
        if path.is_dir():
            raise ValueError("the folder has neither a definition.json nor a task.yml")
        from .kernelbench import KernelBenchTask

        return KernelBenchTask(path)
    except (OSError, ValueError, SyntaxError) as error:
        raise Failure("invalid-task", shortened(f"{path}: {error}")) from None


def _main_file(path: Path, name: str, *neighbours: str) -> Path | None:
    if path.is_file() and path.suffix == Path(name).suffix:
        return path
    folder = path.parent if path.name in neighbours else path
    return folder / name if (folder / name).is_file() else None
