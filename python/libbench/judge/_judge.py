"""The judge as its users see it."""

import dataclasses
import math
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ._formats import read_task
from ._machine import Machine
from ._task import Code, Task, digest_of
from ._verdict import Failure, Verdict, shortened

FilePath: TypeAlias = str | os.PathLike[str]


class _Workers(Protocol):
    width: int  # how many candidates they can have in hand

    def judge(self, task: Task, code: Code) -> Verdict: ...
    def close(self) -> None: ...


class Judge:
    """Judges candidates, each in a process of its own. It is no sandbox.

    `devices` are CUDA ordinals, or ["cpu"]; the default is GPU 0, or the CPU if there is none.
    `timeout` is the seconds that a candidate may run on one workload, and `memory_limit` the GiB of
    host memory that it may take, by default half of the machine's. `ray` is the address of a Ray
    cluster to judge on, such as "auto".
    """

    def __init__(
        self,
        devices: Sequence[int | str] | None = None,
        *,
        timeout: float = 60,
        memory_limit: float | None = None,
        ray: str | None = None,
    ) -> None:
        for name, limit in {"timeout": timeout, "memory_limit": memory_limit}.items():
            if limit is not None and not 0 < limit < 1e6:
                raise ValueError(f"{name} must be above 0 and below a million, and is {limit}")
        memory = math.ceil(memory_limit * 2**30) if memory_limit else None
        self._options = devices, timeout, memory_limit
        self._workers: _Workers
        if ray is None:
            self._workers = Machine(devices, timeout, memory)
        else:
            from ._cluster import Cluster

            self._workers = Cluster(ray, devices, timeout, memory)
        self._threads = ThreadPoolExecutor(self._workers.width, "libbench-judge")

    def run(self, task: FilePath, candidate: FilePath) -> Verdict:
        """Whatever is wrong with the task or the candidate is in the verdict, and is not raised."""
        return self.submit(task, candidate).result()

    def submit(self, task: FilePath, candidate: FilePath) -> "Future[Verdict]":
        """The files are read at once. Submit a task's candidates together, since a device keeps
        one task ready."""
        names: dict[str, Any] = {"task": os.fspath(task), "candidate": os.fspath(candidate)}
        try:
            read = read_task(Path(task))
            code = read_candidate(read, Path(candidate))
        except Failure as failure:
            verdict = Verdict(
                names["candidate"], failure.status, failure.reason, task=names["task"]
            )
            return self._threads.submit(lambda: verdict)
        names["digest"] = verdict_digest(read, code, *self._options)
        return self._threads.submit(
            lambda: dataclasses.replace(self._workers.judge(read, code), **names)
        )

    def close(self, cancel: bool = False) -> None:
        """Waits for what has been submitted, unless `cancel`, and ends the judge's processes."""
        try:
            self._threads.shutdown(wait=not cancel, cancel_futures=cancel)
        finally:
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._workers.close()

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self.close(cancel=raised is not None)


def verdict_digest(
    task: Task,
    code: Code,
    devices: Sequence[int | str] | None,
    timeout: float,
    memory_limit: float | None,
) -> str:
    """Changes with anything that a verdict depends on."""
    conditions = "cpu" in (devices or []), float(timeout), float(memory_limit or 0)
    return digest_of(task.digest, code.digest, conditions)


def read_candidate(task: Task, path: Path) -> Code:
    try:
        return task.read_candidate(path)
    except (OSError, ValueError, RecursionError) as error:
        raise Failure("compile-error", shortened(f"{path} cannot be read: {error}")) from None
