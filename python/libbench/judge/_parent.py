"""The warm parent: it makes the slow imports once, never touches CUDA, and forks on request.

Each child has a keeper in between, which reads its output, watches its memory, and in the end kills
everything that it started. Keepers and the parent end when the judge's sockets close, however the
judge itself ends.
"""

import contextlib
import ctypes
import faulthandler
import gc
import importlib
import logging
import os
import pkgutil
import select
import signal
import socket
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn
from unittest import mock

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_KEPT_OUTPUT = 1 << 14
_prctl = ctypes.CDLL(None).prctl


def main() -> None:
    requests, memory_limit = socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])
    sys.dont_write_bytecode = True
    for name in ["torch._dynamo", "libbench.judge._devices", "libbench.judge._referee"]:
        importlib.import_module(name)
    # This import looks for a GPU, which may start the driver, and remarks on it if there is none.
    logging.disable()
    with mock.patch("torch.cuda.is_available", return_value=False):
        importlib.import_module("torch.utils.cpp_extension")
    logging.disable(logging.NOTSET)
    for name in ["libbench.judge._formats.sol_inputs", "libbench.judge._formats.gpu_mode"]:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    with contextlib.suppress(ImportError, AttributeError):
        # Triton hashes its own installation for every process's first kernel.
        importlib.import_module("triton.runtime.cache").triton_key()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        if os.fork() == 0:
            requests.close()
            _keep(Connection(descriptors[0]), Connection(descriptors[1]), memory_limit)
        for descriptor in descriptors:
            os.close(descriptor)


def _keep(control: Connection, line: Connection, memory_limit: int) -> NoReturn:
    """Sends the child's id, and once all is over, its exit code, last output and use of memory."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        output, writing = os.pipe()
        if (child := os.fork()) == 0:
            control.close()
            os.close(output)
            _work(line, writing)
        line.close()
        os.close(writing)
        with contextlib.suppress(OSError):
            control.send(child)
        tail, too_large = _watch(psutil.Process(child), control, output, memory_limit)
        control.send((_kill_all(child), tail.decode(errors="replace"), too_large))
    finally:
        os._exit(0)


def _watch(
    child: psutil.Process, control: Connection, output: int, limit: int
) -> tuple[bytes, bool]:
    tail, sources = b"", [control.fileno(), output]
    while True:
        ended = os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        ready = select.select(sources, [], [], 0 if ended else 0.05)[0]
        if output in ready:
            written = os.read(output, 1 << 20)
            tail = (tail + written)[-_KEPT_OUTPUT:]
            if not written:
                sources.remove(output)
        if ended or control.fileno() in ready:
            return tail, False
        with contextlib.suppress(psutil.Error):
            if child.memory_info().rss > limit:
                return tail, True


def _kill_all(child: int) -> int:
    """Orphans become the keeper's children, even those that have left the child's session."""
    os.kill(child, signal.SIGKILL)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for descendant in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        descendant.kill()
    return exit_code


def _work(line: Connection, output: int) -> NoReturn:
    try:
        os.setsid()
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.set_inheritable(line.fileno(), False)
        for standard in (1, 2):
            os.dup2(output, standard)
        faulthandler.enable(all_threads=False)
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        while True:
            function, *arguments = line.recv()
            if pkgutil.resolve_name(f"libbench.judge.{function}")(line, *arguments) is None:
                os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
