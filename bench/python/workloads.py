"""Twenty calls from four frameworks, and a matrix product with 25 configurations."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as functional
import triton
import triton.language as tl

Call = Callable[[], object]

TILES = [(16, 64), (32, 32), (64, 64), (64, 128), (128, 128)]
PIPELINES = [(32, 2, 3), (32, 4, 4), (64, 4, 3), (64, 8, 4), (128, 4, 3)]
CONFIGS = [
    triton.Config({"ROWS": rows, "COLUMNS": columns, "DEPTH": depth}, warps, stages)
    for rows, columns in TILES
    for depth, warps, stages in PIPELINES
]
# Each is M, N and K, and a multiple of every tile.
SHAPES = [
    (512, 512, 512),
    (128, 4096, 1024),
    (1024, 1024, 1024),
    (128, 128, 4096),
    (2048, 2048, 256),
    (256, 256, 256),
    (4096, 128, 1024),
    (1024, 4096, 512),
    (384, 768, 3072),
    (2048, 2048, 1024),
]


@triton.jit
def matmul_kernel(  # type: ignore[no-untyped-def]
    a, b, c, M, N, K, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr
):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, K, DEPTH):
        k = start + tl.arange(0, DEPTH)
        total += tl.dot(tl.load(a + rows * K + k[None, :]), tl.load(b + k[:, None] * N + columns))
    tl.store(c + rows * N + columns, total.to(tl.float16))


@triton.jit
def rms_norm_kernel(x, y, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(x + at).to(tl.float32)
    tl.store(y + at, values * tl.rsqrt(tl.sum(values * values) / WIDTH + 1e-6))


def random(*shape: int, dtype: Any = torch.float16) -> Any:
    return torch.randn(*shape, device="cuda", dtype=dtype)


def matmul_call(m: int, n: int, k: int) -> Callable[..., Call]:
    """Returns a function that makes a call of a kernel or a tuner on matrices of this shape."""
    arguments = random(m, k), random(k, n), random(m, n), m, n, k

    def grid(meta: dict[str, int]) -> tuple[int, int]:
        return m // meta["ROWS"], n // meta["COLUMNS"]

    return lambda kernel, **config: functools.partial(kernel[grid], *arguments, **config)


def pytorch_calls() -> Iterator[tuple[str, Call]]:
    for mib in (1, 64, 512):
        x = random(mib << 19)
        yield f"add, {mib} MiB", functools.partial(torch.add, x, x)
    x = random(4096, 4096)
    yield "sum, 32 MiB", x.sum
    yield "softmax, 4096²", lambda: x.softmax(1)
    yield "layer norm, 4096²", lambda: functional.layer_norm(x, (4096,))
    yield "transpose, 4096²", lambda: x.t().contiguous()
    yield "GEMM, 16 × 4096²", functools.partial(torch.mm, x[:16], x)
    yield "GEMM, 2048³", functools.partial(torch.mm, random(2048, 2048), random(2048, 2048))
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, device="cuda", dtype=torch.float16)
    yield (
        "transformer layer",
        functools.partial(layer.eval().requires_grad_(False), random(64, 256)),
    )


def triton_calls() -> Iterator[tuple[str, Call]]:
    for rows in (64, 1024, 32768):
        x, y = random(rows, 4096), random(rows, 4096)
        yield f"RMS norm, {rows} × 4096", functools.partial(rms_norm_kernel[(rows,)], x, y, 4096)
    yield "GEMM, 1024³", matmul_call(1024, 1024, 1024)(matmul_kernel, **CONFIGS[12].all_kwargs())


def cupy_calls() -> Iterator[tuple[str, Call]]:
    import cupy

    small, large = cupy.ones(1 << 18, cupy.float32), cupy.ones(1 << 28, cupy.float32)
    yield "add, 1 MiB", lambda: small + small
    yield "add, 1 GiB", lambda: large + large
    yield "sum, 1 MiB", small.sum


def jax_calls() -> Iterator[tuple[str, Call]]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    x = jax.numpy.ones((4096, 4096))
    yield "tanh, 1 MiB", functools.partial(jax.jit(jax.numpy.tanh), x[:64])
    yield "GELU, 64 MiB", functools.partial(jax.jit(jax.nn.gelu), x)
    yield "softmax, 4096²", functools.partial(jax.jit(jax.nn.softmax), x)


def calls() -> Iterator[tuple[str, Call]]:
    sources = {
        "PyTorch": pytorch_calls,
        "Triton": triton_calls,
        "CuPy": cupy_calls,
        "JAX": jax_calls,
    }
    for framework, source in sources.items():
        for name, fn in source():
            yield f"{framework} {name}", fn
