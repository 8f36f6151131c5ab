"""Ranks over a torch.distributed group.

Messages go through a gloo group of the library's own. That works beside NCCL without touching the
GPU, and a lost rank shows at once as a closed connection.
"""

import contextlib
import itertools
import os
import struct
import threading
import time
import weakref
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d

_FRAME = 256  # Gloo must know a message's size beforehand, and nearly all fit in this.
_LENGTH = struct.Struct("<Q")
_PATIENCE = timedelta(minutes=10)
_REASON = "aborted"
_REASON_DELAY_S = 0.5
_PARTING = timedelta(seconds=20)
_UNUSED_TAG = 1 << 30
# A group's store, connections and count of measurements, which last as long as it does.
_connections: "weakref.WeakKeyDictionary[Any, tuple[Any, Any, Iterator[int]]]"
_connections = weakref.WeakKeyDictionary()


def collectives_so_far() -> dict[Any, int]:
    """PyTorch counts each group's collectives, also those of DDP and of compiled models."""
    return {
        group: sum(map(_count, _backends_of(group)))
        for group in distributed_c10d._world.pg_map
        if group.size() > 1
    }


def _backends_of(group: Any) -> list[Any]:
    return [group._get_backend(device) for device in group._device_types]


def _count(backend: Any) -> int:
    try:
        return int(backend._get_sequence_number_for_group())
    except RuntimeError:  # Only gloo, NCCL and UCC keep a count.
        return 0


def group_spanning(groups: list[Any]) -> Any:
    """Groups that cross, as those of data and tensor parallelism do, tie all ranks together."""
    members = {rank for group in groups for rank in dist.get_process_group_ranks(group)}
    if len(members) == dist.get_world_size():
        return dist.group.WORLD
    spanning = [group for group in groups if group.size() == len(members)]
    return min(spanning, key=lambda group: group.group_name, default=dist.group.WORLD)


def abort_groups(*others: Any) -> None:
    """Ends every collective of this process, and has later ones raise."""
    groups = list(distributed_c10d._world.pg_map)
    for backend in [*others, *(b for group in groups for b in _backends_of(group))]:
        if not isinstance(backend, dist.ProcessGroupGloo):
            backend.abort()
            continue
        # Gloo has no abort, but it closes all its connections when a wait times out.
        for peer in set(range(backend.size())) - {backend.rank()}:
            with contextlib.suppress(RuntimeError):
                nothing = backend.recv([_as_tensor(bytearray(1))], peer, _UNUSED_TAG)
                nothing.wait(timedelta(milliseconds=1))


class TorchRanks:
    def __init__(self, group: Any) -> None:
        self.rank, self.size = group.rank(), group.size()
        self.local_rank = int(os.environ.get("LOCAL_RANK", 0))
        if group not in _connections:
            store = dist.PrefixStore("libbench", distributed_c10d._get_process_group_store(group))
            gloo = dist.ProcessGroupGloo(store, self.rank, self.size, _PATIENCE)
            _connections[group] = store, gloo, itertools.count(1)
        self._store, self._gloo, measurements = _connections[group]
        self._backends = _backends_of(group)
        self._farewell_tag = next(measurements)
        self._sending: dict[int, list[Any]] = {}
        self._watcher = threading.Thread(target=self._watch_next_rank, daemon=True)
        if self.size > 1:
            self._watcher.start()

    def send(self, to: int, message: bytes) -> None:
        whole = (_LENGTH.pack(len(message)) + message).ljust(_FRAME)
        try:
            for earlier in self._sending.pop(to, []):
                earlier.wait()
            parts = filter(None, [whole[:_FRAME], whole[_FRAME:]])
            self._sending[to] = [self._gloo.send([_as_tensor(bytearray(p))], to, 0) for p in parts]
        except RuntimeError:
            raise RuntimeError(self._why_gone(to)) from None

    def receive(self, source: int, patience_s: float) -> bytes | None:
        def read(size: int) -> bytearray:
            part = bytearray(size)
            self._gloo.recv([_as_tensor(part)], source, 0).wait(timedelta(seconds=patience_s))
            return part

        began = time.monotonic()
        try:
            whole = read(_FRAME)
            end = _LENGTH.size + _LENGTH.unpack_from(whole)[0]
            whole += read(end - _FRAME) if end > _FRAME else b""
        except RuntimeError:
            if time.monotonic() - began > 0.99 * patience_s:
                return None
            raise RuntimeError(self._why_gone(source)) from None
        return bytes(whole[_LENGTH.size : end])

    def collectives(self) -> int:
        return sum(map(_count, self._backends))

    def _why_gone(self, rank: int) -> str:
        """A rank that times out closes its connections just before it says why."""
        try:
            if not self._store.check([_REASON]):
                time.sleep(_REASON_DELAY_S)
            said = self._store.compare_set(_REASON, "", f"rank {rank} was lost")
        except RuntimeError:
            return "the group's store was lost, probably with rank 0"
        return str(said.decode(errors="replace"))

    def _watch_next_rank(self) -> None:
        """This rank may be in a collective when another is lost or gives up, and only this one can
        free itself. Doing that closes its connections, so the news goes round the ring."""
        following = (self.rank + 1) % self.size
        try:
            farewell = self._gloo.recv([_as_tensor(bytearray(1))], following, self._farewell_tag)
            farewell.wait(timedelta(days=365))
        except RuntimeError:
            self.abort(self._why_gone(following))

    def abort(self, why: str) -> None:
        with contextlib.suppress(RuntimeError):
            self._store.compare_set(_REASON, "", why)
        abort_groups(self._gloo)

    def close(self) -> None:
        if self.size == 1:
            return
        with contextlib.suppress(RuntimeError):
            previous = (self.rank - 1) % self.size
            farewell = self._gloo.send([_as_tensor(bytearray(1))], previous, self._farewell_tag)
            for sending in [*itertools.chain(*self._sending.values()), farewell]:
                sending.wait(_PARTING)
        self._watcher.join(_PARTING.total_seconds())
        if self._watcher.is_alive():
            self.abort(f"rank {self.rank} has left the measurement")
            self._watcher.join()


def _as_tensor(buffer: bytearray) -> torch.Tensor:
    return torch.frombuffer(buffer, dtype=torch.uint8)
