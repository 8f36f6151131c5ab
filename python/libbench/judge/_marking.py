"""Decides whether an output is right. docs/judging.md states the rules."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import torch

from ._questions import OWN, Examiner, Question, Variation
from ._task import Tolerance
from ._tensors import POISON
from ._verdict import Failure

# An error is relative to an element's size plus the typical size in its output. These are allowed
# without asking why. FP32's passes a plain sum of a million terms, but no rounding to FP16.
_ROUNDING = {
    torch.float64: 2**-40,
    torch.float32: 2**-14,
    torch.float16: 2**-8,
    torch.bfloat16: 2**-5,
}
_ROUNDING_OF_8_BITS = 2**-2
_TIMES_OWN_ERROR = 4
_TIMES_NUDGE = 2
_NUDGES = 3
# A reference that is further from its FP64 self drew other random numbers there, or took a branch.
_UNRELATED = 0.25
_CHUNK = 1 << 24


@dataclass
class _Bar:
    """What one output is held to."""

    typical: float
    precision: float
    tolerance: Tolerance | None
    slack: float = 0.0  # widens the tolerance where the reference itself misses it


class Marker:
    """Marks the outputs of one workload, and learns the reference's own error on the way."""

    def __init__(self, examiner: Examiner) -> None:
        self.examiner = examiner
        # These keep a small output that happens to be near zero from being held to its own size.
        self._sizes: dict[tuple[Variation, int], list[float]] = defaultdict(list)
        self._own_errors: dict[tuple[Variation, int], float] = defaultdict(float)
        self._slacks: dict[int, float] = defaultdict(float)
        self.max_absolute_error = self.max_relative_error = 0.0

    def mark(self, question: Question, index: int, actual: torch.Tensor) -> None:
        """Raises Failure if the output is wrong."""
        expected = _comparable(question.expected[index].to(actual.device))
        name = f"output {index}" if len(question.expected) > 1 else "the output"
        actual = _comparable(actual.to(question.expected[index].dtype))
        bar = self._bar(question, index, expected)
        if torch.equal(actual, expected):
            return

        def find_fault() -> str:
            return _fault(actual, expected, bar) or _lost_bits(actual, expected, bar)

        if (fault := find_fault()) and expected.is_floating_point():
            for _ in self._learn_own_error(question, index, expected, bar):
                if not (fault := find_fault()):
                    break
        if fault or question.variation == OWN:
            self._record_errors(actual, expected, bar)
        if fault:
            raise Failure("incorrect", f"{name} {fault}", "values")

    def _bar(self, question: Question, index: int, expected: torch.Tensor) -> _Bar:
        examiner, key = self.examiner, (question.variation, index)
        size = _typical_size(expected)
        sizes = self._sizes[key]
        if len(sizes) < 32:
            sizes.append(size)
        dtype = question.expected[index].dtype
        precision = 0.0
        if expected.is_floating_point():
            own = _ROUNDING.get(expected.dtype, 0) if dtype.itemsize > 1 else _ROUNDING_OF_8_BITS
            precision = max(
                [
                    own,
                    question.variation.precision,
                    *(_ROUNDING.get(each, 0) for each in examiner.input_dtypes),
                ]
            )
        precision = max(precision, _TIMES_OWN_ERROR * self._own_errors[key])
        tolerance = examiner.task.tolerance(examiner.workload, dtype)
        if tolerance and question.variation != OWN:  # It was chosen for the task's own inputs.
            ratio, outliers = tolerance.matched_ratio, tolerance.allows_outliers
            tolerance = Tolerance(math.inf, 0, ratio, None, outliers)
        return _Bar(max(size, fmean(sizes)), precision, tolerance, self._slacks[index])

    def _learn_own_error(
        self, question: Question, index: int, expected: torch.Tensor, bar: _Bar
    ) -> Iterator[None]:
        """Lowers the bar step by step, as far as the reference's own error warrants."""
        if self._learn_from_fp64(question, index, expected, bar):
            yield
        for _ in range(_NUDGES):
            nudged = _comparable(self.examiner.nudged_answer(question)[index].to(expected.device))
            error = _largest_error(nudged, expected, bar.typical) or 0
            del nudged
            bar.precision = max(bar.precision, _TIMES_NUDGE * error)
            yield

    def _learn_from_fp64(
        self, question: Question, index: int, expected: torch.Tensor, bar: _Bar
    ) -> bool:
        if not (answers := self.examiner.exact_answer(question)):
            return False
        exact = _comparable(answers[index].to(expected.device))
        error = _largest_error(exact, expected, bar.typical)
        if error is None or error > _UNRELATED:
            return False
        key = question.variation, index
        self._own_errors[key] = max(error, self._own_errors[key])
        bar.precision = max(bar.precision, _TIMES_OWN_ERROR * error)
        demands_equality = bar.tolerance and not bar.tolerance.absolute + bar.tolerance.relative
        if not demands_equality and _fault(exact, expected, bar):
            bar.slack = self._slacks[index] = _TIMES_OWN_ERROR * error
        return True

    def _record_errors(self, actual: torch.Tensor, expected: torch.Tensor, bar: _Bar) -> None:
        floor = bar.tolerance.absolute if bar.tolerance else 0
        floor = floor if 0 < floor < math.inf else bar.typical or 1
        for _, _, wanted, error in _errors(actual, expected):
            error = error.nan_to_num(0, 0, 0)
            relative = (error / wanted.abs().clamp(min=floor)).nan_to_num(0, 0, 0)
            absolute, relative = torch.stack([error.max(), relative.max()]).tolist()
            self.max_absolute_error = max(self.max_absolute_error, absolute)
            self.max_relative_error = max(self.max_relative_error, relative)


def _comparable(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.is_complex():
        return torch.view_as_real(tensor.resolve_conj())
    if tensor.dtype == torch.bool or "_x2" in str(tensor.dtype):
        return tensor.view(torch.uint8)
    return tensor.float() if tensor.is_floating_point() and tensor.itemsize == 1 else tensor


def _sample(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(-1)[:: tensor.numel() >> 20 | 1]


def _typical_size(tensor: torch.Tensor) -> float:
    """The root mean square, without values such as a mask's that stand for infinity."""
    if not tensor.is_floating_point() or not tensor.numel():
        return 0.0
    values = _sample(tensor).double()
    values = values.where(values.abs() < torch.finfo(tensor.dtype).max / 2, 0)
    return float(values.norm()) / math.sqrt(values.numel())


def _errors(
    actual: torch.Tensor, expected: torch.Tensor
) -> Iterator[tuple[int, torch.Tensor, torch.Tensor, torch.Tensor]]:
    """Yields each chunk's start, values and errors. What is not finite matches only itself."""
    narrow = all(t.is_floating_point() and t.itemsize < 8 for t in (actual, expected))
    wide = torch.float32 if narrow else torch.float64
    chunks = zip(actual.reshape(-1).split(_CHUNK), expected.reshape(-1).split(_CHUNK), strict=True)
    for number, (got, wanted) in enumerate(chunks):
        same = (got == wanted) | (got.isnan() & wanted.isnan())
        error = (got.to(wide) - wanted.to(wide)).abs_().nan_to_num_(math.inf, math.inf)
        if not wanted.is_floating_point():
            error.clamp_(min=1)  # FP64 cannot tell large integers apart.
        yield number * _CHUNK, got, wanted.to(wide), error.masked_fill_(same, 0)


def _largest_error(other: torch.Tensor, expected: torch.Tensor, typical: float) -> float | None:
    if other.shape != expected.shape:
        return None
    return max(
        float((error / (wanted.abs() + typical)).nan_to_num_(0, 0).max())
        for _, _, wanted, error in _errors(other, expected)
    )


def _fault(actual: torch.Tensor, expected: torch.Tensor, bar: _Bar) -> str:
    """Says where and by how much an output is wrong, or nothing."""
    count = expected.numel()
    tolerance = bar.tolerance or Tolerance(math.inf, 0)
    cap = math.inf if tolerance.error_cap is None else tolerance.error_cap
    totals = torch.zeros(3, dtype=torch.int64, device=expected.device)
    for *_, faults in _faults(actual, expected, bar, tolerance, cap):
        totals += faults.sum(1)
    spare = int((1 - tolerance.matched_ratio) * count + 1e-9)
    allowed = [0, spare, spare if tolerance.allows_outliers else 0]
    rules = [
        "not finite" if cap == math.inf else f"not finite, or off by more than the cap of {cap:g}",
        f"beyond the task's tolerance (atol {tolerance.absolute:g}, rtol {tolerance.relative:g})",
        "further off than rounding and the reference's own error explain"
        if expected.is_floating_point()
        else "not the expected integer",
    ]
    for rule, wrong in enumerate(totals.tolist()):
        if wrong > allowed[rule]:
            break
    else:
        return ""

    worst = (-1.0, 0)
    for start, error, faults in _faults(actual, expected, bar, tolerance, cap):
        largest, at = error.masked_fill_(~faults[rule], -1).max(0)
        worst = max(worst, (float(largest), -start - int(at)))
    place = tuple(int(i) for i in torch.unravel_index(torch.tensor(-worst[1]), expected.shape))
    got, wanted = actual[place].reshape(1).clone(), expected[place].item()
    text = (
        f"is {rules[rule]} in {wrong:,} of {count:,} elements. The worst is at {list(place)}: "
        f"{got.item():.8g} for {wanted:.8g}"
    )
    if (got.view(torch.uint8) == POISON).all():
        return f"{text}, which is what the memory held before, so the call did not write it"
    if rule == 2 and expected.is_floating_point():
        limit = bar.precision * (abs(wanted) + bar.typical)
        return f"{text}, off by {worst[0]:.3g} where {limit:.3g} is allowed"
    return f"{text}, off by {worst[0]:.3g}"


def _faults(
    actual: torch.Tensor, expected: torch.Tensor, bar: _Bar, tolerance: Tolerance, cap: float
) -> Iterator[tuple[int, torch.Tensor, torch.Tensor]]:
    """Yields each chunk's start and errors, and for each rule which elements break it."""
    for start, _, wanted, error in _errors(actual, expected):
        size = wanted.abs().nan_to_num_(0, 0)
        scale = size + bar.typical
        tolerated = (
            size.mul_(tolerance.relative).add_(tolerance.absolute).add_(scale, alpha=bar.slack)
        )
        broken = [
            error.isinf() | (error > cap),
            error > tolerated,
            error > scale.mul_(bar.precision),
        ]
        yield start, error, torch.stack(broken)


def _lost_bits(actual: torch.Tensor, expected: torch.Tensor, bar: _Bar) -> str:
    """A reference that uses TF32 errs as much as FP16 does, but its results still fill FP32."""
    if expected.dtype != torch.float32 or not _ROUNDING[torch.float32] < bar.precision < 2**-8:
        return ""
    low_bits = [_sample(t).contiguous().view(torch.int32) & 0x1FFF for t in (actual, expected)]
    if low_bits[0].any() or low_bits[1].count_nonzero() < 16:
        return ""
    return "has only the bits of a 16-bit type, where the reference's has those of FP32"
