"""Runs bench/intervals.py and bench/quiet.py on scripted results."""

import json
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent.parent / "bench"

# Writes the results in results.json, in the regime that it is asked for.
PROGRAM = """
import json, pathlib, sys, time
results = json.loads(pathlib.Path(sys.argv[0]).with_name("results.json").read_text())
for r in results:
    r["regime"] = "sustained" if "--sustain" in sys.argv else "rested"
pathlib.Path(sys.argv[-1]).write_text(json.dumps({"results": results}))
"""


def result(name, *codes, **keys):
    warnings = [{"code": code, "message": "why"} for code in codes]
    fixed = dict(status="ok", message=None, axes={}, backend="cold", time_ns={"estimate": 1})
    return fixed | dict(id=f"{name}/cold", benchmark=name, warnings=warnings) | keys


class Scripts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def script(self, name, *args):
        command = [sys.executable, "-B", BENCH / name, *args]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def intervals(self, *series):
        results = [result(f"r{i}", passes_ns=passes) for i, passes in enumerate(series)]
        (self.folder / "run.json").write_text(json.dumps({"results": results}))
        return self.script("intervals.py", self.folder / "run.json")

    def quiet(self, results, *options, then=""):
        (self.folder / "results.json").write_text(json.dumps(results))
        for name in ["bench_suite", "example_features", "bench_healthy"]:
            (self.folder / name).write_text(f"#!{sys.executable} -S{PROGRAM}{then}")
            (self.folder / name).chmod(0o755)
        return self.script("quiet.py", self.folder, *options)

    def test_independent_passes_score_what_theory_says(self):
        noise = random.Random(2)
        done = self.intervals(*([noise.gauss(1000, 10) for _ in range(30)] for _ in range(20)))
        self.assertIn("30 passes make 6 independent groups", done.stdout)
        (percent,) = re.findall(r"same passes: ([\d.]+)%", done.stdout)
        self.assertAlmostEqual(float(percent), 93.6, delta=1.5)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_passes_that_drift_miss(self):
        done = self.intervals(list(range(1000, 1030)))
        self.assertIn("all, disjoint groups: 0 of 6", done.stdout)
        self.assertEqual(done.returncode, 1)

    def test_too_few_passes_are_refused(self):
        done = self.intervals([1, 2, 3, 4, 5])
        self.assertEqual(done.returncode, 2)
        self.assertIn("it has 5 passes", done.stderr)

    def test_a_warning_is_expected_only_where_it_is_true_by_construction(self):
        done = self.quiet([result("empty", "timer-floor")], "--results", "7")
        self.assertIn("12 results with a time", done.stdout)  # two whole rounds
        self.assertIn("true by construction: 12\n  timer-floor: 12", done.stdout)
        self.assertEqual(done.returncode, 0)

        done = self.quiet([result("copy", "timer-floor", "light-load")], "--results", "1")
        self.assertRegex(done.stdout, r"(?s)Other warnings: 9\n  light-load: 3.*timer-floor: 6")
        self.assertEqual(done.returncode, 1)

    def test_a_failed_result_is_a_miss(self):
        failed = result("b", status="failed", message="it broke", time_ns=None)
        done = self.quiet([result("a"), failed], "--results", "1")
        self.assertIn('failed: 6, such as "it broke"', done.stdout)
        self.assertEqual(done.returncode, 1)

    def test_the_time_limit_keeps_what_was_finished(self):
        done = self.quiet([result("a")], "--time-limit", "1", then="time.sleep(60)")
        self.assertIn("1 results with a time, of 1000 wanted", done.stdout)
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    unittest.main()
