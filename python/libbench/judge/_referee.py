"""The process that knows the answers. It deals out each call's inputs, and checks every call.

It runs the task's code, and never a candidate's.
"""

import json
import secrets
import socket
import time
from collections.abc import Mapping, Sequence
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import Any

import torch

from .._results.records import Interval
from ._arena import Arena
from ._contestant import Round
from ._link import Hangup, Link, encoded
from ._marking import Marker
from ._questions import OWN, VARIATIONS, Examiner, Question, Variation
from ._reports import Reading, Report
from ._task import Code, Task
from ._tensors import contiguous_view, dense_view, same_bytes, with_leaves
from ._verdict import Failure, describe

_ALIGNMENT = 512
_SHIFTS = 4096  # This many calls in a row have their inputs at different addresses.
_UNTIMED_CALLS = 2


def serve(connection: Connection, device_name: str, task: Task, varies: bool) -> None:
    device = torch.device(device_name)
    if device.type == "cpu":
        torch.set_num_threads(1)  # Idle threads spin, and would take cores from the candidate.
    try:
        referee = _Referee(task, device, VARIATIONS if varies else ())
    except BaseException as exception:
        reason = exception.reason if isinstance(exception, Failure) else describe(exception)
        connection.send(Failure("invalid-task", reason))
        return
    connection.send(None)
    while True:
        code, plan, timeout = connection.recv()
        with socket.socket(fileno=reduction.recv_handle(connection)) as line:
            connection.send(referee.examine(Link(line, timeout), code, plan))


class _Referee:
    def __init__(self, task: Task, device: torch.device, variations: Sequence[Variation]) -> None:
        self._task, self.device = task, device
        self._weights_seed = secrets.randbits(31)
        reference = task.load(task.reference, device, self._weights_seed)
        examiners = [Examiner(task, w, reference, device, variations) for w in task.workloads]
        self._markers = list(map(Marker, examiners))
        inputs = max(_room_for(e.input_sizes) for e in examiners)
        self.outbox = inputs + _SHIFTS * _ALIGNMENT
        size = self.outbox + max(_room_for(e.output_sizes) for e in examiners)
        _release_memory(device, wanted_share=1)
        self._arena, self.memory = Arena.create(size, device)

    def examine(self, link: Link, code: Code, plan: Mapping[int, float]) -> Report:
        """The plan has the workloads, and for each how many ns the host may take beyond the GPU's
        time. Past that, the time is the whole call's, up to the end of a wait for the GPU."""
        report = Report()
        _release_memory(self.device, wanted_share=1)
        try:
            link.ask("load", self._task, code, self._weights_seed, self._arena)
            for index, free_host_ns in plan.items():
                marker = self._markers[index]
                examiner = marker.examiner
                marker.max_absolute_error = marker.max_relative_error = 0.0
                reading = report.readings[index] = Reading(repeats_itself=examiner.repeats_itself)
                try:
                    _Examination(self, link, marker).run(reading, free_host_ns)
                finally:
                    reading.max_absolute_error = marker.max_absolute_error
                    reading.max_relative_error = marker.max_relative_error
                link.restart_clock()
        except Failure as failure:
            report.failure = failure.with_traceback(None)
        except Hangup:
            report.hung_up = True
        except torch.OutOfMemoryError:
            report.failure = Failure("runtime-error", "it leaves too little memory to check it")
        except Exception as exception:
            report.failure = Failure("invalid-task", describe(exception))
            report.referee_is_unfit = True
        return report


class _Examination:
    """One candidate on one workload."""

    def __init__(self, referee: _Referee, link: Link, marker: Marker) -> None:
        self._memory, self._outbox, self._device = referee.memory, referee.outbox, referee.device
        self._link, self._examiner, self._marker = link, marker.examiner, marker
        self._calls = 0
        self._watched = False
        self._first_shift = secrets.randbelow(_SHIFTS)
        self._quickest_ns = float("inf")

    def run(self, reading: Reading, free_host_ns: float) -> None:
        self._examiner.start()
        round_s = float("inf")
        for _ in range(max(len(self._examiner.variations), _UNTIMED_CALLS)):
            began = time.monotonic()
            self._call_untimed()
            round_s = min(round_s, time.monotonic() - began)
        if not self._examiner.workload.timed:
            return
        result = self._time(round_s, waits=False) if free_host_ns > 0 else None
        if self._device.type == "cuda" and not (result and _is_gpu_time(result, free_host_ns)):
            result, reading.waited = self._time(round_s, waits=True), True
        assert result
        times = result["time_ns"]
        estimate = max(times["estimate"], 1)
        low, high = max(times["ci_low"] or 0, 1), max(times["ci_high"] or 2 * estimate, estimate)
        reading.time_ns = Interval(estimate, low, high)
        reading.host_ns, reading.gated = result["host_ns"], result["gated"]
        self._watched = True
        self._call_untimed()
        reading.operators = self._link.ask("operators")

    def _time(self, round_s: float, waits: bool) -> dict[str, Any]:
        # The scheduler's time limit includes the checking, and a long call needs few samples.
        timeout_s, samples = (max(0.25, 60 * round_s), 0) if round_s < 0.05 else (1000 * round_s, 5)
        # To events, another process's turn on the GPU looks like a thread's work. A trace can tell.
        for traced in (False, True):
            self._link.say("time", timeout_s, samples, int(waits), int(traced))
            result: dict[str, Any] = json.loads(self._deal_until("timed"))
            if not _saw_other_thread(result):
                break
        self._audit(result, waits)
        return result

    def _call_untimed(self) -> None:
        self._link.say("call")
        self._deal_until("called")

    def _audit(self, result: dict[str, Any], waits: bool) -> None:
        if result["status"] != "ok":
            broke_a_rule = result["cause"] in ("no-work", "stray-work")
            raise Failure("rejected" if broke_a_rule else "runtime-error", result["message"])
        if _saw_other_thread(result):
            raise Failure("rejected", "another of its threads uses the GPU between its calls")
        if waits and result["gated"]:
            raise Failure("rejected", "it got around the wait that ends each of its calls")
        claimed_ns = result["time_ns"]["estimate"] + (result["host_ns"] or 0)
        copied = sum(self._examiner.output_sizes)
        if self._quickest_ns > longest_round_ns(claimed_ns, copied, self._device):
            raise Failure(
                "rejected",
                f"its process reads {claimed_ns / 1e3:.1f} µs for a call, but by the judge's own "
                f"clock none took under {self._quickest_ns / 1e3:.0f} µs",
            )

    def _deal_until(self, last: str) -> str:
        """Serves one call after another, and returns what the candidate's process ends with."""
        word, rest = self._link.hear("next", last)
        while word == "next":
            word, rest = self._deal(last)
        return rest

    def _deal(self, last: str) -> tuple[str, str]:
        question = self._examiner.next()
        _release_memory(self._device, wanted_share=0.25)
        self._calls += 1
        shift = (self._first_shift + self._calls) % _SHIFTS * _ALIGNMENT
        places = _placed([block.numel() for block in question.blocks], shift)
        if places and places[-1][1] > self._outbox:
            raise ValueError("the task's inputs vary too much in size from call to call")
        views = [dense_view(output) for output in question.expected]
        coming = Round(
            question.skeleton,
            places,
            views,
            self._examiner.may_narrow,
            question.seed,
            shift,
            self._watched,
        )
        self._link.say(self._outbox, len(self._memory), encoded(coming))
        word, rest = self._link.hear("ready", last)
        if word == "ready":
            for (begin, end), block in zip(places, question.blocks, strict=True):
                self._memory[begin:end].copy_(block)
            self._examiner.synchronize()
            began = time.perf_counter_ns()
            self._link.say("go")
            word, rest = self._link.hear("done", "next", last)
        if word != "done":
            return word, rest  # The call was not made, or it failed.
        self._quickest_ns = min(self._quickest_ns, time.perf_counter_ns() - began)
        try:
            self._check(question, coming, [tuple(map(int, o.split(","))) for o in rest.split()])
        except Failure as failure:
            failure.reason = (
                f"in call {self._calls}, on {question.variation.description}, {failure.reason}"
            )
            if self._calls == 1 and failure.mismatch == "values":
                failure.reason += self._examiner.task.hint
            raise
        self._examiner.synchronize()
        return self._link.hear("next", last)

    def _check(self, question: Question, coming: Round, handed_in: list[tuple[int, ...]]) -> None:
        examiner = self._examiner
        sizes = [size for _, _, size, _ in handed_in]
        views = [
            view.narrowed() if examiner.may_narrow and size < view.nbytes else view
            for view, size in zip(coming.outputs, sizes, strict=False)
        ]
        if len(sizes) != len(coming.outputs) or sizes != [view.nbytes for view in views]:
            raise Failure("incorrect", "its outputs are not the size of the reference's", "shape")
        for block, (begin, end) in enumerate(coming.places):
            if block in examiner.writable:
                continue
            if not same_bytes(self._memory[begin:end], question.blocks[block]):
                number = [view.block for view in question.skeleton.views].index(block)
                reason = f"it changed input tensor {number}, which the reference leaves alone"
                raise Failure("incorrect", reason, "values")

        outputs = [
            (contiguous_view(view) if contiguous else view).on(self._memory[at : at + size])
            for view, (at, _, size, contiguous) in zip(views, handed_in, strict=True)
        ]
        if examiner.has_one_answer:
            for index, output in enumerate(outputs):
                self._marker.mark(question, index, output)
        if question.variation == OWN:
            structured = with_leaves(question.output, outputs)
            if complaint := examiner.task.complaint(question.copied_arguments, structured):
                raise Failure("incorrect", complaint, "values")

        for _, source, size, _ in handed_in:
            for block, (begin, end) in enumerate(coming.places):
                if size and begin <= source < end and block not in examiner.returnable:
                    reason = "it returns a view of an input, where the reference makes a new tensor"
                    raise Failure("rejected", reason)


def _saw_other_thread(result: dict[str, Any]) -> bool:
    return any(warning["code"] == "other-thread" for warning in result["warnings"])


def _is_gpu_time(result: dict[str, Any], free_host_ns: float) -> bool:
    """A call that keeps the host long may be waiting for work in another context or process."""
    beyond_ns: float = (result["host_ns"] or 0) - result["time_ns"]["estimate"]
    return bool(result["gated"]) and beyond_ns <= free_host_ns


def longest_round_ns(claimed_ns: float, output_bytes: int, device: torch.device) -> float:
    """How long the referee may have to wait for a call that takes as long as is claimed."""
    slowest_copy_bytes_per_ns = 0.5 if device.type == "cpu" else 50
    return 1.5 * claimed_ns + 1e6 + output_bytes / slowest_copy_bytes_per_ns


def _placed(sizes: Sequence[int], at: int) -> list[tuple[int, int]]:
    places = []
    for size in sizes:
        places.append((at, at + size))
        at += -(-size // _ALIGNMENT) * _ALIGNMENT
    return places


def _room_for(sizes: Sequence[int]) -> int:
    """Sizes may depend on the data, so this has some to spare. It is whole pages of 2 MiB."""
    needed = sum(sizes) + _ALIGNMENT * len(sizes)
    return ((needed + min(needed, 256 << 20) >> 21) + 1) << 21


def _release_memory(device: torch.device, wanted_share: float) -> None:
    """What the referee's allocator keeps for later is memory that the candidate cannot have."""
    if device.type != "cuda":
        return
    # This is asked in every call, and memory_reserved() would flatten all the statistics.
    if torch.cuda.memory_stats_as_nested_dict()["reserved_bytes"]["all"]["current"] > 1 << 30:
        free, total = torch.cuda.mem_get_info()
        if free < wanted_share * total:
            torch.cuda.empty_cache()
