"""Draws new inputs for every call, and works out the reference's answer to them."""

import contextlib
import copy
import functools
import random
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ._task import Task, Workload
from ._tensors import POISON, Skeleton, bytes_of, leaves, same_bytes, take_apart


@dataclass(frozen=True)
class Variation:
    description: str
    signed: bool = False
    scale: float = 1.0
    sparse: bool = False  # Only a few elements change, which a look at a sample would miss.
    precision: float = 0.0  # An extreme scale is there to show gross faults, and asks no more.
    share: int = 1  # of the calls


OWN = Variation("the task's own inputs", share=5)
VARIATIONS = (
    Variation("inputs of both signs", signed=True, share=2),
    Variation("inputs with a few outliers", scale=64, sparse=True),
    Variation("larger inputs of both signs", signed=True, scale=4),
    Variation("far larger inputs of both signs", signed=True, scale=128, precision=2**-8),
    Variation("far smaller inputs", scale=1 / 32, precision=2**-8),
)
_WIDEST_16_BIT_SCALE = 8
_ELEMENTS_PER_OUTLIER = 4096


class _Varying(TorchFunctionMode):
    """Changes random numbers as they are drawn, so that the task still gives them their structure:
    a triangular matrix stays triangular, and probabilities still add up to one."""

    def __init__(self, variation: Variation, widest_scale: float) -> None:
        super().__init__()
        self._variation = variation
        self._scale = min(max(variation.scale, 1 / widest_scale), widest_scale)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **kwargs or {})
        uniform = func in (torch.rand, torch.rand_like)
        if func in (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty):
            bytes_of(made).fill_(POISON)  # It might hold an earlier answer.
        elif self._variation != OWN and (uniform or func in (torch.randn, torch.randn_like)):
            self._vary(made.detach(), uniform)
        return made

    def _vary(self, values: torch.Tensor, uniform: bool) -> None:
        if self._variation.sparse:
            # The task's own generator must go on as it would have.
            ours = torch.Generator(values.device).manual_seed(secrets.randbits(62))
            count = [-(-values.numel() // _ELEMENTS_PER_OUTLIER)]
            places = torch.randint(values.numel() or 1, count, generator=ours, device=values.device)
            values.put_(places, values.new_empty(count).normal_(0, self._scale, generator=ours))
        elif uniform and self._variation.signed:
            values.sub_(0.5).mul_(2 * self._scale)
        else:
            values.mul_(self._scale)


@dataclass
class Question:
    """The inputs of one call, and the reference's output."""

    variation: Variation
    skeleton: Skeleton
    blocks: list[torch.Tensor]
    seed: int  # for the random numbers that the call itself draws, as dropout does
    output: Any = None

    def tensors(self) -> list[torch.Tensor]:
        return self.skeleton.tensors(self.blocks)

    def copied_arguments(self) -> tuple[Any, ...]:
        return tuple(self.skeleton.filled(self.skeleton.tensors([b.clone() for b in self.blocks])))

    @functools.cached_property
    def expected(self) -> list[torch.Tensor]:
        return [torch.as_tensor(leaf).detach() for leaf in leaves(self.output)]


def seed_generators(seed: int, device: torch.device) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


class Examiner:
    """Sets the questions of one workload."""

    def __init__(
        self,
        task: Task,
        workload: Workload,
        reference: Callable[..., Any],
        device: torch.device,
        variations: Sequence[Variation],
    ) -> None:
        self.task, self.workload = task, workload
        self._reference, self._device = reference, device
        self._draws_on = device if task.moves_inputs else torch.device("cpu")
        self._widest_scale = float("inf")
        self._jittered: list[int] = []
        self._deck: list[Variation] = []

        seed = secrets.randbits(62)
        try:
            first = self._draw(OWN, seed)
        except (RuntimeError, TypeError):  # The task may use NumPy, or a generator of the host's.
            self._draws_on = torch.device("cpu")
            first = self._draw(OWN, seed)
        self._plan_jitter(first)
        self._study(first)
        self.repeats_itself = self._has_the_answer_of(first)
        self.variations = [OWN]
        if self.has_one_answer and not self._jittered:
            self.variations += [v for v in variations if self._is_allowed(v, first, seed)]

    def _plan_jitter(self, first: Question) -> None:
        """Stored or constant inputs are jittered, so that no answer can be kept."""
        if not all(map(same_bytes, first.blocks, self._draw(OWN, secrets.randbits(62)).blocks)):
            return
        floats = {i: t for i, t in enumerate(first.tensors()) if _is_wide_float(t) and t.any()}
        # A tensor of two values is taken for a mask, unless there is nothing else.
        rich = [i for i, t in floats.items() if len(t.flatten()[:65536].unique()) > 2]
        self._jittered = rich or list(floats)

    def _has_the_answer_of(self, first: Question) -> bool:
        self._answer(other := self._draw(OWN, secrets.randbits(62)))
        return all(
            same_bytes(*(t.reshape(-1).clone().view(torch.uint8) for t in pair))
            for pair in zip(first.expected, other.expected, strict=True)
        )

    def _study(self, first: Question) -> None:
        """Learns from one call which inputs are written, and how large everything is."""
        blocks = [block.clone() for block in first.blocks]
        tensors = first.skeleton.tensors(blocks)
        versions = [tensor._version for tensor in tensors]
        first.output = self._call(self._reference, first, tensors)
        if not first.expected:
            raise ValueError("the reference returns nothing")
        if not all(e.isfinite().any() for e in first.expected if _is_wide_float(e) and e.numel()):
            raise ValueError("an output of the reference has no finite value")

        views = zip(first.skeleton.views, tensors, versions, strict=True)
        self.writable = {view.block for view, tensor, was in views if tensor._version != was}
        for i, block in enumerate(first.blocks):
            if not same_bytes(block, blocks[i]) or (block.numel() and block.min() == POISON):
                self.writable.add(i)
        returned = {output.untyped_storage().data_ptr() for output in first.expected}
        self.returnable = self.writable | {
            i for i, b in enumerate(blocks) if b.data_ptr() in returned
        }
        self.input_sizes = [block.numel() for block in blocks]
        self.output_sizes = [output.nbytes for output in first.expected]
        self.input_dtypes = {view.dtype for view in first.skeleton.views}
        self.may_narrow = torch.float64 not in self.input_dtypes
        if self.input_dtypes & {torch.float16, torch.bfloat16}:
            self._widest_scale = _WIDEST_16_BIT_SCALE
        self.has_one_answer = self.task.has_one_answer(first.copied_arguments, first.output)

    def _is_allowed(self, variation: Variation, first: Question, seed: int) -> bool:
        """A variation must leave indices and masks alone, and keep the reference finite."""
        try:
            varied = self._draw(variation, seed)
            same = all(
                torch.equal(ours, theirs)
                for ours, theirs in zip(varied.tensors(), first.tensors(), strict=True)
                if not ours.is_floating_point() and not ours.is_complex()
            )
            return same and self._answer(varied)
        except Exception:
            self.synchronize()  # After a fault on the device, this raises too.
            return False

    def start(self) -> None:
        """The first calls try each variation once. The rest come in a secret order."""
        self._deck = self.variations[::-1]

    def next(self) -> Question:
        if not self._deck:
            self._deck = [v for v in self.variations for _ in range(v.share)]
            secrets.SystemRandom().shuffle(self._deck)
        variation = self._deck.pop()
        if variation != OWN:
            with contextlib.suppress(Exception):
                if self._answer(question := self._draw(variation, secrets.randbits(62))):
                    return question
        self._answer(question := self._draw(OWN, secrets.randbits(62)))
        return question

    def _draw(self, variation: Variation, seed: int) -> Question:
        seed_generators(seed, self._device)
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed % 2**32)
        with self._draws_on, _Varying(variation, self._widest_scale):
            arguments = self.task.draw(self.workload, self._device, seed)
        skeleton, blocks = take_apart(arguments, self._device, self.task.moves_inputs)
        if self._jittered:
            blocks = [block.clone() for block in blocks]  # They may be the task's own constants.
            seed_generators(secrets.randbits(62), self._device)  # The task may have set a seed.
            for view in (skeleton.views[i] for i in self._jittered):
                values = blocks[view.block].view(view.dtype)
                values.mul_(1 - torch.rand_like(values) / 4)
        return Question(variation, skeleton, blocks, secrets.randbits(62))

    def _answer(self, question: Question) -> bool:
        """Gives a question its output, and says whether that is finite."""
        blocks = [b.clone() if i in self.writable else b for i, b in enumerate(question.blocks)]
        question.output = self._call(self._reference, question, question.skeleton.tensors(blocks))
        return question.variation == OWN or all(map(_is_finite, question.expected))

    def _call(self, function: Any, question: Question, tensors: list[torch.Tensor]) -> Any:
        seed_generators(question.seed, self._device)
        return function(*question.skeleton.filled(tensors))

    def exact_answer(self, question: Question) -> list[torch.Tensor] | None:
        """The reference's answer in FP64, if it can run so."""
        try:
            reference = self._reference
            if isinstance(reference, torch.nn.Module):
                reference = copy.deepcopy(reference).double()
            with _default_dtype(torch.float64):
                return self._answer_with(
                    reference, question, lambda t: t.to(torch.float64, copy=True)
                )
        except Exception:
            self.synchronize()
            return None

    def nudged_answer(self, question: Question) -> list[torch.Tensor]:
        """The reference's answer when each input has moved by about one rounding."""

        def nudged(tensor: torch.Tensor) -> torch.Tensor:
            steps = torch.randint_like(tensor, -1, 2).mul_(torch.finfo(tensor.dtype).eps)
            return steps.mul_(tensor.detach()).nan_to_num_(0, 0, 0).add_(tensor.detach())

        seed_generators(secrets.randbits(62), self._device)
        return self._answer_with(self._reference, question, nudged)

    def _answer_with(
        self, reference: Any, question: Question, change: Callable[[torch.Tensor], torch.Tensor]
    ) -> list[torch.Tensor]:
        tensors = [change(t) if _is_wide_float(t) else t.clone() for t in question.tensors()]
        return [torch.as_tensor(leaf) for leaf in leaves(self._call(reference, question, tensors))]

    def synchronize(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.synchronize()


@contextlib.contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    was = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(was)


def _is_wide_float(tensor: torch.Tensor) -> bool:
    """PyTorch has next to no arithmetic for the types of one byte."""
    return tensor.is_floating_point() and tensor.itemsize > 1


def _is_finite(tensor: torch.Tensor) -> bool:
    if not tensor.is_floating_point() or not tensor.numel():
        return True
    extremes = (tensor if tensor.itemsize > 1 else tensor.float()).aminmax()
    return bool(torch.stack(extremes).isfinite().all())
