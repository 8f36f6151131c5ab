"""Judges bodies that wait by their whole time and by the GPU's part. Usage: busy.py BENCHCTL"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCHCTL = Path(sys.argv.pop(1)).resolve()


def interval(ns):
    return {"estimate": ns, "ci_low": ns * 0.998, "ci_high": ns * 1.002}


def run(whole_us, busy_us, version="1.1.0"):
    """One body that waits, and one that does not and never changes."""
    keys = {"backend": "cold", "device": 0, "status": "ok"}
    keys |= {"sample_count": 50, "operation_count": 1}
    waits = {"id": "waits/cold", "benchmark": "waits", "time_ns": interval(whole_us * 1e3)}
    gated = {"id": "gated/cold", "benchmark": "gated", "time_ns": interval(50e3), "gated": True}
    return {
        "format": "libbench",
        "format_version": 1,
        "run": {"complete": True, "library_version": version},
        "devices": [{"id": 0, "name": "H100"}],
        "results": [keys | waits | {"busy_ns": busy_us and interval(busy_us * 1e3)}, keys | gated],
    }


class Busy(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def benchctl(self, *arguments):
        command = [BENCHCTL, *arguments, "--json", "-"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return json.loads(done.stdout)

    def compare(self, old, new, *options, command="compare"):
        """Under `ab`, each side is a script that gives the same file in every round."""
        for name, content in {"old": old, "new": new}.items():
            (self.folder / f"{name}.json").write_text(json.dumps(content))
            (self.folder / name).write_text('#!/bin/sh\ncp "$0.json" "$3"\n')
            (self.folder / name).chmod(0o755)
        suffix = ".json" if command == "compare" else ""
        return self.benchctl(command, f"old{suffix}", f"new{suffix}", *options)

    def verdict(self, *arguments, **keywords):
        waits, gated = self.compare(*arguments, **keywords)["pairs"]
        self.assertIn(gated["verdict"], ("same", "unclear"))
        return waits["verdict"]

    def test_a_slower_host_changes_only_the_whole_time(self):
        for command in ("compare", "ab"):
            with self.subTest(command):
                sides = run(400, 200), run(600, 200)
                self.assertEqual(self.verdict(*sides, command=command), "slower")
                self.assertEqual(self.verdict(*sides, "--time=busy", command=command), "same")

    def test_a_slower_kernel_shows_in_the_busy_time_though_the_host_hides_it(self):
        for command in ("compare", "ab"):
            with self.subTest(command):
                sides = run(900, 200), run(900, 220)
                self.assertNotEqual(self.verdict(*sides, command=command), "slower")
                self.assertEqual(self.verdict(*sides, "--time=busy", command=command), "slower")

    def test_a_call_that_is_nearly_all_gpu_time_is_judged_more_finely(self):
        self.assertEqual(self.verdict(run(1000, 990), run(1060, 1050)), "slower")
        self.assertEqual(self.verdict(run(1000, 300), run(1060, 360)), "unclear")

    def test_a_whole_time_is_never_set_against_a_busy_one(self):
        for command in ("compare", "ab"):
            for old, new in [(None, 200), (200, None), (None, None)]:
                found = self.compare(run(400, old), run(900, new), "--time=busy", command=command)
                self.assertEqual(found["pairs"][0]["verdict"], "untimed")
                self.assertTrue(found["inconclusive"])

    def test_the_table_says_why_a_pair_without_a_busy_time_was_not_judged(self):
        for command in ("compare", "ab"):
            sides = run(400, None), run(900, 200)
            self.compare(*sides, "--time=busy", "--md=table.md", command=command)
            self.assertIn("a side has no busy time", (self.folder / "table.md").read_text())

    def test_a_failure_is_a_loss_though_the_baseline_has_no_busy_time(self):
        failing = run(400, None)
        failing["results"][0]["status"] = "failed"
        self.assertEqual(self.verdict(run(400, None), failing, "--time=busy"), "lost")

    def test_a_case_that_fails_in_a_later_round_is_lost(self):
        failing = run(400, 200)
        failing["results"][0]["status"] = "failed"
        (self.folder / "failing.json").write_text(json.dumps(failing))
        self.compare(run(400, 200), run(400, 200))
        with (self.folder / "new").open("a") as script:
            script.write("cp failing.json new.json\n")
        found = self.benchctl("ab", "old", "new", "--time=busy")
        self.assertEqual(found["pairs"][0]["verdict"], "lost")

    def test_a_file_that_was_kept_with_busy_times_is_judged_only_by_those(self):
        self.compare(run(400, 200), run(400, 200), "--time=busy", "--keep=kept", command="ab")
        kept = json.loads((self.folder / "kept/old.json").read_text())
        self.assertEqual(self.verdict(kept, run(400, 200)), "untimed")
        self.assertEqual(self.verdict(kept, run(400, 200), "--time=busy"), "same")

    def test_the_precision_at_which_a_waiting_body_stops_is_not_called_noise(self):
        content = run(1000, 990)
        content["results"][0]["time_ns"] |= {"ci_low": 980e3, "ci_high": 1020e3}
        self.assertEqual(self.verdict(content, content), "same")

    def test_history_follows_either(self):
        (self.folder / "runs").mkdir()
        for night in range(30):
            content = run(400 if night < 10 else 500, 200 if night < 20 else 240)
            (self.folder / f"runs/{night}.json").write_text(json.dumps(content))
        for time, first in [("whole", 10), ("busy", 20)]:
            changes = self.benchctl("history", "runs", "--time", time)["changes"]
            self.assertEqual([(c["id"], c["run"]) for c in changes], [("waits/cold", first)])

    def test_a_comparison_with_release_1_0_says_that_the_method_changed(self):
        for before, after, expected in [
            ("1.0.0", "1.1.0", True),
            ("1.1.1", "1.1.0", False),
            ("1.0.0", "1.0.0, 1.1.0", True),
        ]:
            warnings = self.compare(run(400, 200, before), run(400, 200, after))["warnings"]
            self.assertEqual(any(w["code"] == "method" for w in warnings), expected)


if __name__ == "__main__":
    unittest.main()
