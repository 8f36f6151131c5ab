"""Arguments as blocks of bytes, so that they can be copied with their strides and aliasing."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils import _pytree

POISON = 0xFF  # In every byte, this is NaN for each floating-point type and -1 for integers.


@dataclass(frozen=True)
class View:
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    block: int = 0

    def on(self, block: torch.Tensor) -> torch.Tensor:
        """The tensor gets a storage of its own, which starts where the block does."""
        start = block.storage_offset()
        storage = block.untyped_storage()[start : start + block.numel()]
        empty = torch.empty(0, dtype=self.dtype, device=block.device)
        return empty.set_(storage, self.offset, self.shape, self.strides)

    def narrowed(self) -> "View":
        return replace(self, dtype=torch.float32) if self.dtype == torch.float64 else self

    @property
    def nbytes(self) -> int:
        return torch.Size(self.shape).numel() * self.dtype.itemsize


@dataclass(frozen=True)
class Skeleton:
    """Any structure of Python objects, without the contents of its tensors."""

    pickled: bytes
    views: list[View]

    def tensors(self, blocks: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return [view.on(blocks[view.block]) for view in self.views]

    def filled(self, tensors: Sequence[torch.Tensor]) -> Any:
        return _Unpickler(self.pickled, tensors).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, tensors: Sequence[torch.Tensor]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._tensors = tensors

    def persistent_load(self, index: int) -> torch.Tensor:
        return self._tensors[index]


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, device: torch.device, moves: bool) -> None:
        super().__init__(file)
        self._device, self._moves = device, moves
        self.views: list[View] = []
        self.blocks: dict[int, torch.Tensor] = {}

    def persistent_id(self, part: object) -> int | None:
        if not isinstance(part, torch.Tensor) or not (self._moves or part.device == self._device):
            return None
        tensor = part.to(self._device)
        block = bytes_of(tensor)
        self.blocks.setdefault(block.data_ptr(), block)
        place = int(tensor.storage_offset()), list(self.blocks).index(block.data_ptr())
        self.views.append(View(tensor.dtype, tuple(tensor.shape), tensor.stride(), *place))
        return len(self.views) - 1


def take_apart(
    structure: object, device: torch.device, moves: bool
) -> tuple[Skeleton, list[torch.Tensor]]:
    """Returns a block for each storage. Tensors on other devices are moved, or else stay whole."""
    file = io.BytesIO()
    pickler = _Pickler(file, device, moves)
    pickler.dump(structure)
    return Skeleton(file.getvalue(), pickler.views), list(pickler.blocks.values())


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """All of a tensor's storage."""
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


def same_bytes(first: torch.Tensor, second: torch.Tensor) -> bool:
    if first.numel() != second.numel():
        return False
    words = first.numel() // 8 * 8  # Whole words are several times quicker to compare.
    return torch.equal(first[:words].view(torch.int64), second[:words].view(torch.int64)) and (
        words == first.numel() or torch.equal(first[words:], second[words:])
    )


def leaves(output: object) -> list[Any]:
    if isinstance(output, torch.Tensor):
        return [output]
    return [leaf for leaf in _pytree.tree_leaves(output) if leaf is not None]


def with_leaves(output: object, replacements: Sequence[torch.Tensor]) -> Any:
    rest = iter(replacements)
    return _pytree.tree_map(lambda leaf: None if leaf is None else next(rest), output)


def dense_view(tensor: torch.Tensor) -> View:
    """The tensor's own layout if that has no gaps or overlaps, and otherwise a contiguous one."""
    return View(tensor.dtype, tuple(tensor.shape), torch.empty_like(tensor, device="meta").stride())


def contiguous_view(view: View) -> View:
    return View(view.dtype, view.shape, torch.empty(view.shape, device="meta").stride())
