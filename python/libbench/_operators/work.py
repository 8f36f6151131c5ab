"""The bytes and flops of an operator's call, where they follow from its shapes."""

from typing import Any, NamedTuple

import torch
from torch.utils.flop_counter import flop_registry

from .._frameworks.layouts import distinct_bytes
from .calls import Call, is_dense, tensors_in

_ARITHMETIC = {torch.float64: "fp64", torch.float16: "fp16", torch.bfloat16: "bf16"}
_ONLY_WRITE_THEIR_FIRST = ("aten::copy_", "aten::fill_", "aten::zero_")


class Work(NamedTuple):
    bytes_read: int
    bytes_written: int
    flops: float | None
    arithmetic: str


def work_of(call: Call, returned: object) -> Work | None:
    """Nothing is known of other people's kernels, nor of how much an index picks out."""
    operator, inputs = call.operator, call.tensors
    if operator is None or not all(map(is_dense, [*inputs, *tensors_in(returned)])):
        return None
    formula = flop_registry.get(operator.overloadpacket)
    indexes = torch.Tag.pointwise not in operator.tags and not all(
        t.is_floating_point() or t.is_complex() for t in inputs
    )
    if not formula and (operator.namespace != "aten" or indexes):
        return None

    written = {id(t): t for t in [*tensors_in(returned), *written_tensors(call)]}
    unread = [v for a, v in named_arguments(call) if a.is_out]
    if call.name in _ONLY_WRITE_THEIR_FIRST or call.name.endswith("_like") or "::new_" in call.name:
        unread.append(call.args[0])
    read = {id(t): t for t in inputs if not any(t is other for other in unread)}
    flops = None
    if formula:
        outs = {a.name for a in operator._schema.arguments if a.is_out}
        kwargs = {name: value for name, value in call.kwargs.items() if name not in outs}
        try:
            flops = float(formula(*call.args, **kwargs, out_val=returned))
        except (AssertionError, TypeError, ValueError):  # It does not know this form of the call.
            return None
    return Work(_bytes(read), _bytes(written), flops, _arithmetic(call) if flops else "fp32")


def named_arguments(call: Call) -> list[tuple[Any, Any]]:
    """Each argument that was passed, with its description in the operator's schema."""
    schema = call.operator._schema.arguments
    by_name = [(a, call.kwargs[a.name]) for a in schema if a.name in call.kwargs]
    return [*zip(schema, call.args, strict=False), *by_name]


def written_tensors(call: Call) -> list[torch.Tensor]:
    return tensors_in(
        [v for a, v in named_arguments(call) if a.alias_info and a.alias_info.is_write]
    )


def _bytes(tensors: dict[int, torch.Tensor]) -> int:
    return sum(map(distinct_bytes, tensors.values()))


def _arithmetic(call: Call) -> str:
    dtype = min((t.dtype for t in call.tensors), key=lambda each: each.itemsize)
    if dtype.itemsize == 1:
        return "fp8" if dtype.is_floating_point else "int8"
    backend = torch.backends.cudnn.conv if "conv" in call.name else torch.backends.cuda.matmul
    return _ARITHMETIC.get(dtype, "tf32" if backend.fp32_precision == "tf32" else "fp32")
