"""Names the operators behind the kernels of a result's breakdown."""

from collections import defaultdict

from .._results.results import Result, updated
from .recording import Step, record_on_gpu


def with_operators(result: Result, call: Step) -> Result:
    """Makes one more call, which is watched, and puts the longest operations first."""
    names: list[str] = []
    (kernels,) = record_on_gpu(call, 0, lambda made, _: names.append(made.name))
    operators: dict[str, dict[str, None]] = defaultdict(dict)
    for kernel in kernels:
        if kernel.call is not None:
            operators[kernel.name][names[kernel.call]] = None
    breakdown = result.to_dict()["breakdown"]
    breakdown["operations"].sort(key=lambda total: -total["time_ns"])
    for total in breakdown["operations"]:
        total["operator"] = ", ".join(operators[total["name"]]) or None
    return updated(result, breakdown=breakdown)
