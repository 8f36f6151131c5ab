"""Runs a relinked program in a folder of its own, and reads its files as nvbench's scripts do."""

import array
import json
import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def summary(state, tag):
    (found,) = (s for s in state["summaries"] if s["tag"] == tag)
    return {item["name"]: item["value"] for item in found["data"]}


def metrics(result):
    return {metric["name"]: metric["value"] for metric in result["metrics"]}


class Case(unittest.TestCase):
    program = "SUITE"  # the variable that holds its path

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_with(self, arguments, status=0, **variables):
        done = subprocess.run(
            [os.environ[self.program], *arguments.split()],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.stdout, self.stderr = done.stdout, done.stderr
        self.assertEqual(done.returncode, status, self.stderr)
        return self.stdout

    def measure(self, arguments, status=0):
        return json.loads(self.run_with(arguments + " --json -", status))["results"]

    def benchmarks(self, arguments, status=0):
        self.run_with(arguments + " --jsonbin out.json", status)
        return json.loads((self.folder / "out.json").read_text())["benchmarks"]

    def samples(self, state, tag="nv/json/bin:nv/cold/sample_times", under="."):
        entry = summary(state, tag)
        numbers = array.array("f", (self.folder / under / entry["filename"]).read_bytes())
        self.assertEqual(len(numbers), int(entry["size"]))
        return list(numbers)
