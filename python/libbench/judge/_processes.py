"""The judge's side of its child processes. _parent.py is the other."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

# Python puts the current folder first on the path, where a candidate may be called triton.py.
_PARENT = "import sys; del sys.path[0]; from libbench.judge._parent import main; main()"


class Closed(Exception):
    """The judge has been closed."""


class Child:
    def __init__(self, control: Connection, line: Connection, memory_limit: int) -> None:
        self._control, self.line, self._memory_limit = control, line, memory_limit
        self._lock = threading.Lock()
        self._ending: str | None = None

    def start(self, function: str, *arguments: Any) -> None:
        """The child calls `function(line, *arguments)`, and exits if that returns None.

        The function goes by its name in this package, which spares the judge importing PyTorch.
        """
        with contextlib.suppress(ConnectionError):  # Reading from the line will tell.
            self.line.send((function, *arguments))

    def kill(self) -> str:
        """Returns once the child and all that it started are gone, and says how it ended."""
        with self._lock:
            if self._ending is None:
                with self._control:
                    self._ending = self._stop()
            return self._ending

    def _stop(self) -> str:
        with contextlib.suppress(OSError):
            self._control.send_bytes(b"")
        child = None
        try:
            child = self._control.recv()
            exit_code, output, too_large = self._control.recv()
        except (EOFError, OSError):
            if child:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child, signal.SIGKILL)
            return "its process was lost, along with the one that watched it"
        if too_large:
            how = f"its process took more than {self._memory_limit / 2**30:.1f} GiB of memory"
        elif exit_code < 0:
            how = f"its process was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
        else:
            how = f"its process exited with status {exit_code}"
        output = output.partition("\nExtension modules: ")[0][-2000:]  # Python lists hundreds.
        return f"{how}. Its last output was:\n{output}" if output.strip() else how


class WarmParent:
    def __init__(self, memory_limit: int) -> None:
        self._memory_limit = memory_limit
        self._lock = threading.Lock()
        self._children: list[Child] = []
        self._closed = False
        self._start()

    def _start(self) -> None:
        self._requests, theirs = socket.socketpair()
        arguments = [str(theirs.fileno()), str(self._memory_limit)]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PARENT, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=_environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the judge to handle.
            )

    def fork(self) -> Child:
        (control, their_control), (line, their_line) = Pipe(), Pipe()
        with self._lock, their_control, their_line:
            if self._closed:
                raise Closed
            if self._process.poll() is not None:
                self._requests.close()
                self._start()
            socket.send_fds(self._requests, [b"."], [their_control.fileno(), their_line.fileno()])
            child = Child(control, line, self._memory_limit)
            self._children = [child, *(each for each in self._children if each._ending is None)]
        return child

    @property
    def closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._process.kill()
            self._process.wait()
            self._requests.close()
        for child in self._children:
            child.kill()


def _environment() -> dict[str, str]:
    """Children import what the judge can, and find the tools of its environment, such as ninja."""
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PATH": os.pathsep.join(
            [os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)]
        ),
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # An import that asks for a GPU must not start CUDA.
        "PYTHONUNBUFFERED": "1",
    }
