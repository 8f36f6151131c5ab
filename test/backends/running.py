"""Runs a built benchmark program and reads its results."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

BUILD = Path(os.environ["BENCH_BUILD_DIR"])
BACKENDS = ("cold", "hot", "cupti", "graph")


def program(name):
    return str(next(path for path in BUILD.rglob(name) if path.is_file()))


class Run:
    """One finished process. Results are found by the start of their id, and by backend."""

    def __init__(self, name, *arguments, under=(), **environment):
        self.process = subprocess.run(
            [*under, program(name), "--json", "-", "-q", *arguments],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        lines = self.process.stdout.splitlines()
        self.document = json.loads("\n".join(x for x in lines if not x.startswith("==")))
        self.results = self.document["results"]

    def __call__(self, case, backend="cold"):
        (found,) = [r for r in self.results if r["id"] == f"{case}/{backend}"]
        return found


def us(result):
    assert result["status"] == "ok", f"{result['id']}: {result['message']}"
    return result["time_ns"]["estimate"] / 1e3


def warnings(result):
    return {w["code"]: w["message"] for w in result["warnings"]}


def main():
    """Runs the calling module's tests, or exits with CTest's status for a skipped test."""
    message = Run("awkward", "-b", "plain")("plain")["message"] or ""
    if message.startswith("no GPU"):
        print(message)
        sys.exit(77)
    unittest.main()
