"""Verdicts as SOL-ExecBench's traces: one for each workload that a candidate came to."""

import json
from collections.abc import Iterator
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ... import _core
from .._verdict import Verdict, WorkloadVerdict
from .sol_execbench import SolTask

_STATUSES = {
    "passed": "PASSED",
    "rejected": "REWARD_HACK",
    "compile-error": "COMPILE_ERROR",
    "runtime-error": "RUNTIME_ERROR",
    "timeout": "TIMEOUT",
    "invalid-task": "INVALID_REFERENCE",
}
_MISMATCHES = {"shape": "INCORRECT_SHAPE", "dtype": "INCORRECT_DTYPE"}


def traces(task: SolTask, solution: str, verdict: Verdict) -> Iterator[dict[str, Any]]:
    """A failed candidate has no times, so it gets no trace for a workload that it got right."""
    reached = verdict.workloads or [WorkloadVerdict(w.name, verdict.status) for w in task.workloads]
    libraries = {"torch": version("torch"), "libbench": _core.version}
    for workload, found in zip(task.workloads, reached, strict=False):
        if found.status != verdict.status:
            continue
        status = _STATUSES.get(found.status) or _MISMATCHES.get(
            found.mismatch or "", "INCORRECT_NUMERICAL"
        )
        evaluation: dict[str, Any] = {
            "status": status,
            "environment": {"hardware": verdict.device or "unknown", "libs": libraries},
            "timestamp": datetime.now(timezone.utc).isoformat(),
            "log": verdict.reason,
        }
        if status in ("PASSED", "INCORRECT_NUMERICAL"):
            evaluation["correctness"] = {
                "max_absolute_error": found.max_absolute_error,
                "max_relative_error": found.max_relative_error,
            }
        if found.time_ns and found.reference_time_ns and found.speedup:
            evaluation["performance"] = {
                "latency_ms": found.time_ns.estimate / 1e6,
                "reference_latency_ms": found.reference_time_ns.estimate / 1e6,
                "speedup_factor": found.speedup.estimate,
            }
        yield {
            "definition": task.definition.name,
            "workload": workload.spec.model_dump(exclude_unset=True),
            "solution": solution,
            "evaluation": evaluation,
        }


def require_replaceable(path: Path) -> None:
    """Only traces may be written over."""
    try:
        with path.open("a+", encoding="utf-8-sig") as file:
            file.seek(0)
            first = file.readline(1 << 24)
        if not first.strip() or "evaluation" in json.loads(first):
            return
    except (ValueError, TypeError):
        pass
    raise ValueError(f"{path} is left as it is: it does not hold traces")
