"""Finding a device and starting CUDA on it, which happen only in child processes."""

import contextlib
import os
from multiprocessing.connection import Connection

import torch

from ._reports import Device


def list_gpus(connection: Connection) -> None:
    os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK")
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else list(map(str, range(count)))
    gpus = [torch.cuda.get_device_properties(ordinal) for ordinal in range(count)]
    connection.send(
        [
            Device(g.name, str(g.uuid), (g.major, g.minor), n)
            for g, n in zip(gpus, names, strict=False)
        ]
    )


def aim_at(connection: Connection, device: Device) -> bool:
    """Hides every other GPU, and has extensions built for this one alone."""
    os.environ.pop("PYTORCH_NVML_BASED_CUDA_CHECK")
    os.environ["CUDA_VISIBLE_DEVICES"] = device.visible_as
    if device.capability:
        major, minor = device.capability
        # From Hopper on, the instructions that are this architecture's own need the suffix.
        os.environ["TORCH_CUDA_ARCH_LIST"] = f"{major}.{minor}{'a' if major >= 9 else ''}"
    return True


def start_cuda(connection: Connection) -> bool:
    """Does what takes long in a new process. It launches nothing, as another may be being timed."""
    torch.empty(1, device="cuda")
    torch.cuda.current_blas_handle()
    with contextlib.suppress(Exception):  # A candidate that needs Triton will say what is wrong.
        from ._first_kernel import nothing

        nothing.warmup(torch.float32, grid=(1,))
    return True
