"""Compiles a candidate ahead of its turn, in a process that has no GPU.

That only fills the caches on disk. Whatever it misses is compiled in the candidate's own process,
before anything is timed.
"""

import contextlib
import fcntl
import functools
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils import _pytree

from ._reports import FINISHED, STARTED
from ._task import Code, Task, cache_folder, digest_of
from ._verdict import Failure, describe, shortened

Marked = Callable[[], contextlib.AbstractContextManager[object]]
# The errors of Triton's and CuPy's compilers, by name, since neither need be installed.
_COMPILERS_ERRORS = {"SyntaxError", "CompilationError", "PTXASError", "CompileException"}


def failure_of(exception: BaseException) -> Failure | None:
    """Returns the failure if the exception is a compiler's."""
    if str(exception).startswith("Error building extension"):
        # The commands that ninja echoes are long, and say nothing of the fault.
        lines = str(exception).splitlines()[1:]
        said = [line for line in lines if not re.search(r"-DTORCH_EXTENSION_NAME|^ninja: ", line)]
        return Failure("compile-error", shortened("\n".join(said) or str(exception)))
    if _COMPILERS_ERRORS & {kind.__name__ for kind in type(exception).__mro__}:
        return Failure("compile-error", describe(exception))
    return None


def share_builds(compiling: Marked = contextlib.nullcontext) -> None:
    """Gives each extension a folder by its sources. PyTorch goes by its name, which candidates
    share, and leaves a lock behind when it is killed."""
    from torch.utils import cpp_extension  # The warm parent imports this in a way of its own.

    def sharing(build: Callable[..., Any]) -> Callable[..., Any]:
        def shared(*arguments: Any, **keywords: Any) -> Any:
            given = inspect.signature(build).bind(*arguments, **keywords).arguments
            given.update(build_directory=None, verbose=False)
            files = given.get("sources", [])
            contents = [
                Path(f).read_bytes() for f in ([files] if isinstance(files, str) else files)
            ]
            target = torch.__version__, sys.version, os.environ.get("TORCH_CUDA_ARCH_LIST")
            folder = cache_folder(digest_of(sorted(given.items()), contents, target))
            built = folder / "built"
            with compiling(), (folder / "turn").open("w") as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                # Only ninja can tell whether a header of the candidate's has changed.
                if built.exists() and not files and not given.get("extra_include_paths"):
                    as_module = given.get("is_python_module", True)
                    return _import_built(given["name"], built.read_text(), as_module)
                (folder / "lock").unlink(missing_ok=True)
                loaded = build(**given | {"build_directory": str(folder)})
                if (library := folder / f"{given['name']}.so").exists():
                    built.write_text(str(library))
                return loaded

        return shared

    cpp_extension.load = sharing(cpp_extension.load)
    cpp_extension.load_inline = sharing(cpp_extension.load_inline)


def _import_built(name: str, library: str, as_module: bool) -> Any:
    if not as_module:
        torch.ops.load_library(library)
        return library
    spec = importlib.util.spec_from_file_location(name, library)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compile_ahead(
    connection: Connection, task: Task, code: Code, capability: tuple[int, int] | None
) -> None:
    """Reports when a compiler starts and finishes, and then a compiler's message, if one failed."""

    @contextlib.contextmanager
    def compiling() -> Iterator[None]:
        connection.send_bytes(STARTED)
        try:
            yield
        finally:
            connection.send_bytes(FINISHED)

    os.nice(19)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    torch.cuda.is_available()  # The driver reads that variable once.
    share_builds(compiling)
    try:
        if capability is None:
            task.load(code, torch.device("cpu"), None)
        else:
            _call_without_gpu(task, code, capability, compiling)
    except Exception as exception:
        # Any other error may only be for want of a GPU, and so may one of Triton's.
        failure = failure_of(exception)
        if failure and isinstance(exception, SyntaxError | RuntimeError):
            connection.send_bytes(failure.reason.encode())


class _HostGenerator(torch.Generator):
    def __new__(cls, device: object = None) -> "_HostGenerator":
        made: _HostGenerator = super().__new__(cls)
        return made


def _call_without_gpu(
    task: Task, code: Code, capability: tuple[int, int], compiling: Marked
) -> None:
    """Calls the candidate on tensors without data, and compiles each Triton kernel it meets."""
    device = torch.device("cuda", 0)
    torch.compiler.set_stance("force_eager")
    torch.Generator = _HostGenerator
    if "triton" in sys.modules:
        _compile_instead_of_launching(capability, compiling)
    with FakeTensorMode(allow_non_fake_inputs=True):
        function = task.load(code, device, None)
        reference = task.load(task.reference, device, None)
        for workload in task.workloads:
            with device if task.moves_inputs else contextlib.nullcontext():
                arguments = task.draw(workload, device, 0)
            if task.takes_outputs(code, function):
                arguments += tuple(_pytree.tree_leaves(reference(*arguments)))
            function(*arguments)


def _compile_instead_of_launching(capability: tuple[int, int], compiling: Marked) -> None:
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia.driver import CudaLauncher

    class Driver:
        def get_current_target(self) -> GPUTarget:
            return GPUTarget("cuda", 10 * capability[0] + capability[1], 32)

        def get_current_device(self) -> int:
            return 0

        def get_current_stream(self, device: int) -> int:
            return 0

        def get_benchmarker(self) -> None:
            return None

    def without_data(value: Any) -> Any:
        return triton.MockTensor(value.dtype) if isinstance(value, torch.Tensor) else value

    launch = triton.JITFunction.run

    @functools.wraps(launch)
    def compile_only(kernel: Any, *arguments: Any, **keywords: Any) -> None:
        keywords = {name: without_data(value) for name, value in keywords.items()}
        # A configuration that fails may be one that the tuner passes over.
        with compiling(), contextlib.suppress(Exception):
            compiled = launch(kernel, *map(without_data, arguments), **keywords | {"warmup": True})
            CudaLauncher(compiled.src, compiled.metadata)

    def compile_each(tuner: Any, *arguments: Any, **keywords: Any) -> None:
        for config in tuner.configs:
            tuner.fn.run(*arguments, **keywords, **config.all_kwargs())

    triton.runtime.driver.set_active(Driver())
    triton.JITFunction.run = compile_only
    triton.runtime.Autotuner.run = compile_each
