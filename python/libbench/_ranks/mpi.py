"""Ranks over an mpi4py communicator."""

import os
import sys
import time
from typing import Any

from mpi4py import MPI


class MpiRanks:
    def __init__(self, communicator: Any) -> None:
        self._ours = communicator.Dup()  # The body's own messages must never meet these.
        self.rank, self.size = self._ours.Get_rank(), self._ours.Get_size()
        machine = self._ours.Split_type(MPI.COMM_TYPE_SHARED)
        self.local_rank = machine.Get_rank()
        machine.Free()
        self._sending: dict[int, Any] = {}

    def send(self, to: int, message: bytes) -> None:
        self._sending.get(to, MPI.REQUEST_NULL).Wait()
        self._sending[to] = self._ours.Isend(message, to)

    def receive(self, source: int, patience_s: float) -> bytes | None:
        deadline, status = time.monotonic() + patience_s, MPI.Status()
        while not self._ours.Iprobe(source, status=status):
            if time.monotonic() > deadline:
                return None
            os.sched_yield()
        message = bytearray(status.Get_count())
        self._ours.Recv(message, source)
        return bytes(message)

    def collectives(self) -> int:
        return 0  # MPI does not count them.

    def abort(self, why: str) -> None:
        print(f"libbench: {why}", file=sys.stderr, flush=True)
        self._ours.Abort(1)

    def close(self) -> None:
        MPI.Request.Waitall(list(self._sending.values()))
        self._ours.Free()
