"""The keyword arguments that several functions share. docs/python.md describes them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from .._core import Progress

Call: TypeAlias = Callable[[], object]
# It takes nothing, or else what the call returned.
Check: TypeAlias = Callable[..., object]
Arithmetic: TypeAlias = Literal["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"]


class Work(TypedDict, total=False):
    """What one call does. Rates and the hardware's limit are derived from it.

    Variants that differ in it are given a dictionary with their keys.
    """

    items: int | Mapping[Any, int]
    bytes_read: int | Mapping[Any, int]
    bytes_written: int | Mapping[Any, int]
    flops: float | Mapping[Any, float]
    arithmetic: Arithmetic | Mapping[Any, Arithmetic]
    waits: bool


class Settings(TypedDict, total=False):
    """How a result is measured. The names and units are those of the command line."""

    precision: float
    precision_floor: float
    min_samples: int
    timeout: float
    samples: int | None
    stop_when: Callable[[Progress], object] | None
    flush: Literal["clean", "dirty", "none"]
    keep_persisting_l2: bool
    sustain: float | None
    counters: str | Sequence[str]
    timeline: bool
    profile: bool
    warm_up: float
    recheck: bool
    explain: bool
    peaks: Mapping[str, float]
    group: Any  # of torch.distributed, or an mpi4py communicator


class WorkAndSettings(Work, Settings, total=False):
    pass
