"""Copies PyTorch's tensors with their strides, their alignment and the memory that they share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import torch

Key = TypeVar("Key")
# A safetensors file holds contiguous tensors. Their layouts go under this key of its metadata.
METADATA_KEY = "libbench.layouts"
_ALIGNMENT = 256


def distinct_bytes(tensor: torch.Tensor) -> int:
    """A dimension that is broadcast holds one element."""
    sizes = zip(tensor.shape, tensor.stride(), strict=True)
    return int(tensor.itemsize * math.prod(size for size, step in sizes if step))


def without_broadcast(tensor: torch.Tensor, strides: Sequence[int] | None = None) -> torch.Tensor:
    """A view with each element once, which can be written to."""
    return tensor[tuple(slice(None) if step else slice(1) for step in strides or tensor.stride())]


def describe(tensors: Mapping[Key, torch.Tensor]) -> dict[Key, dict[str, Any]]:
    """Tensors of one storage get one block, which is cut down to the bytes that they reach."""

    def extent(t: torch.Tensor) -> tuple[int, int]:
        last = sum((size - 1) * step for size, step in zip(t.shape, t.stride(), strict=True))
        begin = int(t.storage_offset()) * t.itemsize
        return begin, begin + (last + 1) * t.itemsize if t.numel() else begin

    storages: dict[int, list[Key]] = {}
    for key, tensor in tensors.items():
        storages.setdefault(tensor.untyped_storage().data_ptr(), []).append(key)
    layouts = {}
    for block, keys in enumerate(storages.values()):
        begins, ends = zip(*(extent(tensors[key]) for key in keys), strict=True)
        start = min(begins) // _ALIGNMENT * _ALIGNMENT
        size = -(-(max(ends) - start) // 16) * 16  # Any type divides this.
        for key, begin in zip(keys, begins, strict=True):
            place = {"block": block, "block_bytes": size, "offset_bytes": begin - start}
            layouts[key] = place | {"strides": list(tensors[key].stride())}
    return layouts


def laid_out(
    tensors: Mapping[Key, torch.Tensor], layouts: Mapping[Key, dict[str, Any]]
) -> dict[Key, torch.Tensor]:
    """Returns copies in new memory. A tensor that has no layout is just cloned."""
    blocks: dict[int, torch.Tensor] = {}
    copies = {}
    for key, tensor in tensors.items():
        if not (layout := layouts.get(key)):
            copies[key] = tensor.clone()
            continue
        if layout["block"] not in blocks:
            blocks[layout["block"]] = tensor.new_zeros(layout["block_bytes"], dtype=torch.uint8)
        typed = blocks[layout["block"]].view(tensor.dtype)
        strides = layout["strides"]
        copy = typed.as_strided(tensor.shape, strides, layout["offset_bytes"] // tensor.itemsize)
        without_broadcast(copy).copy_(without_broadcast(tensor.detach(), strides))
        copies[key] = copy.detach().requires_grad_(tensor.requires_grad)
    return copies
