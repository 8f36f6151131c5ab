"""What the child processes tell the judge."""

from dataclasses import dataclass, field

from .._results.records import Interval
from ._verdict import Failure

# A process that compiles ahead says these around each compiler's run.
STARTED, FINISHED = b"(", b")"


@dataclass(frozen=True)
class Device:
    name: str = "cpu"
    uuid: str | None = None
    capability: tuple[int, int] | None = None
    visible_as: str = ""  # in CUDA_VISIBLE_DEVICES

    @property
    def in_child(self) -> str:
        """A child sees no other GPU."""
        return "cuda:0" if self.uuid else "cpu"


@dataclass
class Reading:
    """What one workload showed."""

    max_absolute_error: float = 0.0
    max_relative_error: float = 0.0
    time_ns: Interval | None = None
    host_ns: float | None = None
    gated: bool | None = None
    waited: bool = False  # each call ended with a wait for the GPU
    operators: str = "[]"
    repeats_itself: bool = False


@dataclass
class Report:
    """The readings are by workload. If there is a failure, the last one is where it happened."""

    readings: dict[int, Reading] = field(default_factory=dict)
    failure: Failure | None = None
    hung_up: bool = False
    referee_is_unfit: bool = False
