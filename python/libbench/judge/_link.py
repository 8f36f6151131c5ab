"""The referee's end of the line to a candidate's process. src/contestant.cpp is the other."""

import base64
import contextlib
import hashlib
import json
import pickle
import secrets
import socket
import time
from typing import Any

from ._verdict import Failure, shortened

_LONGEST_LINE = 1 << 20
# A candidate may own up to these. Nobody gains by forging one, so they are not signed.
_ADMISSIONS = ("incorrect", "rejected", "compile-error", "runtime-error")


class Hangup(Exception):
    """The candidate's process has ended. Its keeper knows why."""


def encoded(message: object) -> str:
    return base64.b64encode(pickle.dumps(message)).decode()


def decoded(text: str) -> Any:
    """This is only for what the referee sends: nothing that a candidate sends is unpickled."""
    return pickle.loads(base64.b64decode(text))


def admission(failure: Failure) -> bytes:
    return f"failed {json.dumps([failure.status, failure.reason, failure.mismatch])}\n".encode()


class Link:
    def __init__(self, connected: socket.socket, timeout: float) -> None:
        self._socket = connected
        self._lines = connected.makefile("rb")
        self._key = secrets.token_hex(16)
        self._heard = 0
        self._timeout = self._time_left = timeout
        self.say(self._key)

    def restart_clock(self) -> None:
        self._time_left = self._timeout

    def say(self, *words: object) -> None:
        # If the candidate has gone, its last words may still be there to read.
        with contextlib.suppress(OSError):
            self._socket.sendall(" ".join(map(str, words)).encode() + b"\n")

    def hear(self, *expected: str) -> tuple[str, str]:
        """Returns a message's first word, and the rest. Only this wait is the candidate's time."""
        signature, _, message = self._line().partition(b" ")
        if signature == b"failed":
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                status, reason, mismatch = json.loads(message)
                if status in _ADMISSIONS and mismatch in ("shape", "dtype", None):
                    raise Failure(status, shortened(str(reason)), mismatch)
        numbered = b"%d %s" % (self._heard, message)
        self._heard += 1
        word, _, rest = message.decode(errors="replace").partition(" ")
        genuine = hashlib.blake2b(numbered, key=self._key.encode()).hexdigest().encode()
        if signature != genuine or word not in expected:
            raise Failure("rejected", "it wrote to the judge's own connection")
        return word, rest

    def _line(self) -> bytes:
        began = time.monotonic()
        self._socket.settimeout(max(self._time_left, 1e-6))
        try:
            line = self._lines.readline(_LONGEST_LINE)
        except TimeoutError:
            raise Failure("timeout", f"it was still running after {self._timeout:g} s") from None
        except ConnectionError:
            raise Hangup from None
        self._time_left -= time.monotonic() - began
        if not line:
            raise Hangup
        return line.removesuffix(b"\n")

    def ask(self, *request: object) -> str:
        self.say("ask", encoded(request))
        return self.hear("answer")[1]
