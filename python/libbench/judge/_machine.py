"""Judging on this machine's devices."""

import dataclasses
import os
import threading
from collections import Counter
from collections.abc import Sequence

import psutil

from ._processes import Closed, WarmParent
from ._reports import Device
from ._station import Station
from ._task import Code, Task
from ._verdict import Failure, Verdict


class Machine:
    def __init__(
        self, devices: Sequence[int | str] | None, timeout: float, memory_limit: int | None
    ) -> None:
        self._parent = WarmParent(memory_limit or psutil.virtual_memory().total // 2)
        try:
            self._stations = [Station(self._parent, d, timeout) for d in self._chosen(devices)]
        except BaseException:
            self._parent.close()
            raise
        self._lock = threading.Lock()
        self._waiting: Counter[Station] = Counter()
        # Each candidate in hand is being compiled or timed, or waits for its device.
        self.width = max(len(os.sched_getaffinity(0)), 2 * len(self._stations))

    def _chosen(self, devices: Sequence[int | str] | None) -> list[Device]:
        if devices is not None and list(devices) == ["cpu"]:
            return [Device()]
        child = self._parent.fork()
        child.start("_devices.list_gpus")
        try:
            gpus: list[Device] = child.line.recv()
        except (EOFError, OSError):
            raise RuntimeError(f"looking for GPUs, {child.kill()}") from None
        finally:
            child.kill()
        if devices is None:
            return gpus[:1] or [Device()]
        if not devices or any(ordinal not in range(len(gpus)) for ordinal in devices):
            raise ValueError(
                f"the devices must be 'cpu' alone, or ordinals of this machine's {len(gpus)} GPUs, "
                f"and are {list(devices)}"
            )
        return [gpus[int(ordinal)] for ordinal in dict.fromkeys(devices)]

    def judge(self, task: Task, code: Code) -> Verdict:
        with self._lock:
            station = min(self._stations, key=self._waiting.__getitem__)
            self._waiting[station] += 1
        try:
            if code.files != task.reference.files:
                station.compile(task, code)
            verdict = station.judge(task, code)
        except Failure as failure:
            verdict = Verdict("", failure.status, failure.reason)
        finally:
            with self._lock:
                self._waiting[station] -= 1
        if self._parent.closed:  # Its processes were killed, which says nothing of the candidate.
            raise Closed
        return dataclasses.replace(verdict, device=station.device.name)

    def close(self) -> None:
        self._parent.close()
