"""Judging on a Ray cluster, with an actor for each GPU."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import ray

from ._machine import Machine
from ._processes import Closed
from ._task import Code, Task
from ._verdict import Verdict

_ATTEMPTS = 3
_IN_HAND = 8  # candidates for each actor
_PATIENCE_S = 600  # without any actor


class _Worker(Machine):
    def is_ready(self) -> bool:
        return True


class Cluster:
    def __init__(
        self,
        address: str,
        devices: Sequence[int | str] | None,
        timeout: float,
        memory_limit: int | None,
    ) -> None:
        if devices is not None and list(devices) != ["cpu"]:
            raise ValueError("Ray chooses the GPUs, so the devices can only be 'cpu' or left out")
        self._connected = not ray.is_initialized()
        if self._connected:
            ray.init(address, log_to_driver=False)
        gpus = 0 if devices else int(ray.cluster_resources().get("GPU", 0))
        nodes = sum(node["Alive"] and "CPU" in node["Resources"] for node in ray.nodes())
        actor: Any = ray.remote(_Worker).options(
            num_cpus=1,
            num_gpus=1 if gpus else 0,
            max_restarts=-1,
            max_concurrency=_IN_HAND + 1,
            scheduling_strategy="SPREAD",
        )
        own: list[int | str] = [0] if gpus else ["cpu"]  # Ray shows an actor its own GPU alone.
        self._actors = [actor.remote(own, timeout, memory_limit) for _ in range(gpus or nodes or 1)]
        self.width = _IN_HAND * len(self._actors)
        self._lock = threading.Lock()
        self._in_hand: Counter[Any] = Counter()
        # An actor that is starting, or has been lost, gets no work until it has answered this.
        self._greetings = {each: each.is_ready.remote() for each in self._actors}
        self._closed = False

    def judge(self, task: Task, code: Code) -> Verdict:
        for _ in range(_ATTEMPTS):
            actor = self._least_busy()
            try:
                verdict: Verdict = ray.get(actor.judge.remote(task, code))
                return verdict
            except ray.exceptions.RayActorError:
                with self._lock:
                    self._greetings[actor] = actor.is_ready.remote()
            finally:
                with self._lock:
                    self._in_hand[actor] -= 1
        return Verdict("", "runtime-error", f"{_ATTEMPTS} workers were lost while they judged it")

    def _least_busy(self) -> Any:
        deadline = time.monotonic() + _PATIENCE_S
        while not self._closed:
            with self._lock:
                ready = [actor for actor in self._actors if self._is_ready(actor)]
                if ready:
                    deadline = time.monotonic() + _PATIENCE_S
                    actor = min(ready, key=self._in_hand.__getitem__)
                    if self._in_hand[actor] < _IN_HAND:
                        self._in_hand[actor] += 1
                        return actor
            if time.monotonic() > deadline:
                raise RuntimeError(f"Ray has had no worker for the judge in {_PATIENCE_S} s")
            time.sleep(0.05)
        raise Closed

    def _is_ready(self, actor: Any) -> bool:
        try:
            return bool(ray.get(self._greetings[actor], timeout=0))
        except ray.exceptions.GetTimeoutError:
            return False
        except ray.exceptions.RayActorError as error:
            if error.actor_init_failed:
                raise RuntimeError(f"a worker could not start: {error}") from None
            self._greetings[actor] = actor.is_ready.remote()
            return False

    def close(self) -> None:
        self._closed = True
        for actor in self._actors:
            ray.kill(actor)
        if self._connected:
            ray.shutdown()
