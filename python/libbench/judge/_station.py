"""One device, on which candidates take turns."""

import contextlib
import fcntl
import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from multiprocessing import reduction
from typing import Any

from ._processes import Child, WarmParent
from ._reports import FINISHED, STARTED, Device, Reading, Report
from ._task import Code, Task, cache_folder
from ._verdict import Failure, Verdict, WorkloadVerdict, overall_times, shortened, speedup_of

_SPARES = 4
_COMPILE_TIMEOUT_S = 600
_TASK_TIMEOUT_S = 120  # for the task's own code in each workload
_FREE_HOST_NS = 250e3  # beyond the GPU's time and twice what the reference's host takes
_REFERENCE_PROCESSES = 3
_REFERENCE_LIFE_S = 60  # Then it is timed again, since a device drifts.


class Station:
    def __init__(self, parent: WarmParent, device: Device, timeout: float) -> None:
        self._parent, self.device, self._timeout = parent, device, timeout
        self._turn = threading.Lock()
        self._spares = deque(self._started() for _ in range(_SPARES if device.uuid else 1))
        self._referee: Child | None = None
        self._task_digest = ""
        self._invalid: Failure | None = None
        self._references: dict[tuple[int, float], list[Reading]] = {}
        self._references_expire = 0.0

    def _aimed(self) -> Child:
        child = self._parent.fork()
        child.start("_devices.aim_at", self.device)
        return child

    def _started(self) -> Child:
        child = self._aimed()
        if self.device.uuid:
            child.start("_devices.start_cuda")
        return child

    def _spare(self) -> Child:
        self._spares.append(self._started())
        return self._spares.popleft()

    def compile(self, task: Task, code: Code) -> None:
        """Any number of threads may do this at once. Raises Failure if a compiler does."""
        child = self._aimed()
        child.start("_compiling.compile_ahead", task, code, self.device.capability)
        deadline = time.monotonic() + _COMPILE_TIMEOUT_S
        compiling = False
        try:
            # What hangs outside a compiler may only be waiting for a GPU, so it gets its turn.
            while child.line.poll(deadline - time.monotonic() if compiling else self._timeout / 4):
                said = child.line.recv_bytes(1 << 16)
                if said not in (STARTED, FINISHED):
                    raise Failure("compile-error", shortened(said.decode(errors="replace")))
                compiling = said == STARTED
                if time.monotonic() > deadline:
                    break
            if compiling:
                raise Failure("timeout", f"it was still compiling after {_COMPILE_TIMEOUT_S} s")
        except (EOFError, OSError):
            pass
        finally:
            child.kill()
            child.line.close()

    def judge(self, task: Task, code: Code) -> Verdict:
        """Waits for the device. Raises Failure if the task is at fault."""
        with self._turn, self._alone_on_the_gpu():
            self._take_up(task)
            references = self._reference_readings(task, range(len(task.workloads)), math.inf)
            # If one side's time includes the host's, both must.
            plan = {
                i: 0 if reading.waited else 2 * (reading.host_ns or 0) + _FREE_HOST_NS
                for i, reading in references.items()
            }
            report = self._examine(task, code, plan, self._timeout)
            again = [i for i, r in report.readings.items() if r.waited > references[i].waited]
            if again and not report.failure:
                references |= self._reference_readings(task, again, 0)
        return _verdict(task, report, references)

    @contextlib.contextmanager
    def _alone_on_the_gpu(self) -> Iterator[None]:
        """Other judges of this user wait too."""
        if not self.device.uuid:
            yield
            return
        with (cache_folder("turns") / self.device.uuid).open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def _take_up(self, task: Task) -> None:
        if task.digest != self._task_digest:
            self._dismiss_referee()
            self._task_digest, self._invalid = task.digest, None
        # A varied input can fault the device in the reference, and that costs the process.
        for varies in (True, False):
            if self._referee or self._invalid:
                break
            self._referee = self._spare()
            self._referee.start("_referee.serve", self.device.in_child, task, varies)
            if failure := self._from_referee(_TASK_TIMEOUT_S * len(task.workloads)):
                self._dismiss_referee()
                self._invalid = None if varies else failure
        if self._invalid:
            raise self._invalid.with_traceback(None)

    def _dismiss_referee(self) -> str:
        referee, self._referee, self._references = self._referee, None, {}
        if not referee:
            return ""
        with referee.line:
            return referee.kill()

    def _from_referee(self, timeout: float) -> Any:
        """Returns the referee's answer, or a Failure if there is none."""
        assert self._referee
        try:
            if self._referee.line.poll(timeout):
                return self._referee.line.recv()
        except (EOFError, OSError):
            return Failure("invalid-task", f"running the reference, {self._dismiss_referee()}")
        self._dismiss_referee()
        return Failure("invalid-task", f"the reference was still running after {timeout:g} s")

    def _reference_readings(
        self, task: Task, workloads: Sequence[int], free_host_ns: float
    ) -> dict[int, Reading]:
        """The reference is timed as a candidate is, in a process of its own. The first candidates
        each have it timed again, so that one process's luck does not fall on a whole batch."""
        if time.monotonic() > self._references_expire:
            self._references = {}
        known = {i: self._references.get((i, free_host_ns), []) for i in workloads}
        if missing := [i for i in workloads if len(known[i]) < _REFERENCE_PROCESSES]:
            plan = dict.fromkeys(missing, free_host_ns)
            report = self._examine(task, task.reference, plan, _TASK_TIMEOUT_S)
            if report.failure:
                raise Failure(
                    "invalid-task",
                    f"judged against itself, the reference fails: {report.failure.reason}",
                )
            if not self._references:
                self._references_expire = time.monotonic() + _REFERENCE_LIFE_S
            for i, reading in report.readings.items():
                known[i] = self._references[i, free_host_ns] = [*known[i], reading]
        return {i: _middle(readings) for i, readings in known.items()}

    def _examine(self, task: Task, code: Code, plan: Mapping[int, float], timeout: float) -> Report:
        assert self._referee
        child = self._spare()
        try:
            with child.line, contextlib.suppress(OSError):
                child.start("_contestant.serve", self.device.in_child)
                self._referee.line.send((code, plan, timeout))
                reduction.send_handle(self._referee.line, child.line.fileno(), 0)
            report = self._from_referee((timeout + _TASK_TIMEOUT_S) * len(plan))
        finally:
            ending = child.kill()
        if isinstance(report, Failure):
            # The reference has run before, so the candidate is to blame.
            return Report(failure=Failure("runtime-error", f"the judge was lost: {report.reason}"))
        assert isinstance(report, Report)
        if report.hung_up:
            report.failure = Failure("runtime-error", shortened(ending))
        if report.referee_is_unfit:
            self._dismiss_referee()
        return report


def _middle(readings: list[Reading]) -> Reading:
    """Of two, it is the quicker, which gives no false speed-up."""
    ordered = sorted(readings, key=lambda r: r.time_ns.estimate if r.time_ns else 0)
    return ordered[(len(ordered) - 1) // 2]


def _verdict(task: Task, report: Report, references: Mapping[int, Reading]) -> Verdict:
    workloads = []
    for index, reading in report.readings.items():
        errors = reading.max_absolute_error, reading.max_relative_error
        found = WorkloadVerdict(task.workloads[index].name, "passed", None, *errors)
        if report.failure and index == max(report.readings):
            found = replace(found, status=report.failure.status, mismatch=report.failure.mismatch)
        elif not report.failure and reading.time_ns and (baseline := references[index].time_ns):
            found = replace(
                found,
                time_ns=reading.time_ns,
                reference_time_ns=baseline,
                speedup=speedup_of(reading.time_ns, baseline, bool(reading.gated), reading.waited),
                host_ns=reading.host_ns,
                gated=reading.gated,
            )
        workloads.append(found)
    if failure := report.failure:
        where = f"workload {workloads[-1].name}: " if workloads and len(task.workloads) > 1 else ""
        return Verdict("", failure.status, where + failure.reason, workloads=workloads)

    timed = {i: reading for i, reading in report.readings.items() if reading.time_ns}
    same = all("[]" != r.operators == references[i].operators for i, r in timed.items())
    notes = []
    if same:
        notes.append("it calls the same operators as the reference")
    if any(reading.repeats_itself for reading in timed.values()):
        notes.append("the task's outputs never change, so a stored answer would pass too")
    times = overall_times(workloads)
    return Verdict(
        "", "passed", "; ".join(notes), same_operators=same, workloads=workloads, **times
    )
