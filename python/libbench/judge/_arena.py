"""The only memory that the referee shares with a candidate: inputs, and an outbox behind them."""

import ctypes
import fcntl
import os
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import torch


class _IpcHandle(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_byte * 64)]


@dataclass(frozen=True)
class Arena:
    size: int
    handle: str | bytes  # a path for the host's memory, and CUDA's handle for a GPU's

    @classmethod
    def create(cls, size: int, device: torch.device) -> tuple["Arena", torch.Tensor]:
        """The memory lasts as long as this process."""
        if device.type == "cpu":
            file = os.memfd_create("libbench-arena", os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC)
            os.ftruncate(file, size)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
            arena = cls(size, f"/proc/{os.getpid()}/fd/{file}")
            return arena, arena.open()
        # PyTorch's own sharing would expose whatever else its allocator keeps in the same block.
        address, handle = ctypes.c_uint64(), _IpcHandle()
        _driver("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
        _driver("cuIpcGetMemHandle", ctypes.byref(handle), address)
        return cls(size, bytes(handle)), _on_device(address.value, size)

    def open(self) -> torch.Tensor:
        if isinstance(self.handle, str):
            return torch.from_file(self.handle, shared=True, size=self.size, dtype=torch.uint8)
        address, handle = ctypes.c_uint64(), _IpcHandle.from_buffer_copy(self.handle)
        _driver("cuIpcOpenMemHandle_v2", ctypes.byref(address), handle, 1)
        return _on_device(address.value, self.size)


def _driver(function: str, *arguments: Any) -> None:
    if status := getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments):
        raise RuntimeError(f"{function} failed with CUDA's error {status}")


def _on_device(address: int, size: int) -> torch.Tensor:
    layout = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=layout), device="cuda")
