"""Carries the scheduler's messages between ranks. include/bench/ranks.hpp says what is needed."""

import sys
from collections.abc import Callable
from typing import Any, Protocol


class Ranks(Protocol):
    rank: int
    size: int
    local_rank: int

    def send(self, to: int, message: bytes) -> None: ...
    def receive(self, source: int, patience_s: float) -> bytes | None: ...
    def collectives(self) -> int: ...
    def abort(self, why: str) -> None: ...
    def close(self) -> None: ...


def ranks_of(group: Any) -> Ranks | None:
    if group is None:
        return None
    mpi, distributed = sys.modules.get("mpi4py.MPI"), sys.modules.get("torch.distributed")
    if mpi and isinstance(group, mpi.Intracomm):
        from .mpi import MpiRanks

        return MpiRanks(group)
    if distributed and isinstance(group, distributed.ProcessGroup):
        from .pytorch import TorchRanks

        return TorchRanks(group)
    raise TypeError(
        "group must be a torch.distributed group or an mpi4py communicator that this rank belongs "
        f"to, not {group!r}"
    )


def world() -> Any:
    """The default group of torch.distributed, if it has several ranks."""
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return None
    several = distributed.get_world_size() > 1 and distributed.get_backend() != "fake"
    return distributed.group.WORLD if several else None


def watch_collectives() -> Callable[[bool], Ranks | None] | None:
    """Returns a function that finds the ranks of the collectives that have been made since."""
    if world() is None:
        return None
    from .pytorch import abort_groups, collectives_so_far, group_spanning

    before = collectives_so_far()

    def look(too_late: bool) -> Ranks | None:
        used = [g for g, count in collectives_so_far().items() if count != before.get(g, 0)]
        if used and too_late:
            abort_groups()
            raise RuntimeError(
                "a later call made a collective, where the first made none, so the ranks were not "
                "kept in step and their groups have been aborted; pass group="
            )
        return ranks_of(group_spanning(used)) if used else None

    return look
