"""Records a step with PyTorch's profiler, which keeps CUPTI for itself once it has run."""

import bisect
from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import DeviceType, profiler

from .calls import Call

_KINDS = {"Memcpy": "copy", "Memset": "memset"}


def labelled(call: Call, label: str) -> Any:
    with profiler.record_function(f"#{label}"):
        return call.run()


def record(
    call: Callable[[], object], has_labels: bool
) -> list[tuple[str, str, str, int, float, float]]:
    """Returns what `_core.record` does for one call."""
    if torch.autograd._profiler_enabled():
        raise RuntimeError("operators cannot be recorded inside a profile of PyTorch's")
    torch.cuda.synchronize()
    with profiler.profile(use_device="cuda", use_kineto=True, use_cpu=has_labels) as profile:
        call()
        torch.cuda.synchronize()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    on_host = [e for e in events if e.device_type() == DeviceType.CPU]
    labels = [e for e in on_host if e.name().startswith("#")]
    starts = [label.start_ns() for label in labels]
    label_of = {}
    for launch in (e for e in on_host if e.name().startswith("cu")):
        place = bisect.bisect(starts, launch.start_ns()) - 1
        if place >= 0 and launch.start_ns() <= labels[place].end_ns():
            label_of[launch.correlation_id()] = labels[place].name()
    return [
        (
            e.name(),
            _KINDS.get(e.name()[:6], "kernel"),
            label_of.get(e.correlation_id(), ""),
            e.device_resource_id(),
            e.start_ns() - events[0].start_ns(),
            e.duration_ns(),
        )
        for e in events
        if e.device_type() == DeviceType.CUDA and not e.is_user_annotation()
    ]
