"""Runs the fixture program as a user would, in a folder of its own."""

import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

FIXTURE = os.environ["FIXTURE"]
PATIENCE_S = 60
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out.json"
        self.journal_file = self.folder / "journal"

    def start(self, arguments, env=None, **options):
        variables = os.environ | {"JOURNAL": str(self.journal_file)} | (env or {})
        streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(
            [FIXTURE, *arguments.split()], cwd=self.folder, env=variables, text=True, **streams
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status):
        self.stdout, self.stderr = process.communicate(timeout=PATIENCE_S)
        self.assertEqual(process.returncode, status, self.stderr)

    def run_with(self, arguments, status=0, env=None, **options):
        self.finish(self.start(arguments, env, **options), status)

    def measure(self, arguments, status=0, env=None):
        """The results of a run that finishes."""
        self.run_with(arguments + " --json out.json", status, env)
        self.assertTrue(self.document()["run"]["complete"])
        return self.document()["results"]

    def document(self):
        return json.loads(self.out.read_text())

    def statuses(self):
        return [result["status"] for result in self.document()["results"]]

    def journal(self):
        """What the benchmarks have noted, as (process, word)."""
        if not self.journal_file.exists():
            return []
        words = self.journal_file.read_text().split()
        return list(zip(map(int, words[::2]), words[1::2], strict=False))

    def said(self):
        return [word for _, word in self.journal()]

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def scripted_worker(self, results, *more):
        """The environment for a worker that has the last run's plan, and gives these results."""
        (self.folder / "script").write_text("\n".join(map(json.dumps, results)))
        script = Path(__file__).with_name("scripted_worker.py")
        digest = self.document()["run"]["plan"]
        self.journal_file.unlink()
        self.out.unlink()
        return {"WORKER": shlex.join([sys.executable, str(script), digest, "script", *more])}

    def start_hanging(self, arguments, env=None):
        """The program and the process that hangs."""
        process = self.start(arguments, env, start_new_session=True)
        self.wait_until(lambda: "hanging" in self.said())
        return process, self.journal()[-1][0]
