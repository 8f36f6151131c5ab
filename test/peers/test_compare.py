"""Runs bench/peers/compare.py against scripted harnesses."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPARE = HERE.parent.parent / "bench" / "peers" / "compare.py"
TRUTH: dict[str, float] = {f"spin_{n}": n + 0.9 for n in [2, 10, 100, 1000]} | {
    "empty": 0.9,
    "chain_20": 80,
}
TRUTH |= {"copy_1": 2, "copy_16": 10, "copy_512": 350, "reduce_16": 10, "sort_16": 165}
TRUTH |= {"fma_4096": 146}


class Compare(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["bench_suite", "bench_probes", "nvbench_suite"]:
            self.install(name, f"#!{sys.executable} -S\n" + (HERE / "scripted.py").read_text())
        self.script: dict[str, dict[str, float]] = {
            "cupti": dict(TRUTH),
            "graph": dict(TRUTH),
            "cold": TRUTH | {"gemm_sustained": 1600, "fma_4096_after_gemm": 147},
            "hot": TRUTH | {"empty": 2, "empty_slow_host": 2.05},
            "nvbench": {name: us + 2.25 for name, us in TRUTH.items()},
            "seconds": dict(cold=0.1, hot=0.19, cupti=0.1, graph=0.1, entropy=1, nvbench=35),
        }

    def install(self, name, text):
        (self.work / name).write_text(text)
        (self.work / name).chmod(0o755)

    def compare(self, step, rows, *options):
        (self.work / "script.json").write_text(json.dumps(self.script))
        counts = "cold=2,hot=1,cupti=1,graph=1,nvbench-entropy=2,slow-host=1"
        places = [f"--work={self.work}", f"--libbench={self.work}"]
        command = [sys.executable, "-B", str(COMPARE), step, *places, "--processes", counts]
        done = subprocess.run([*command, "--rows", rows, *options], capture_output=True, text=True)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def test_good_figures_pass_and_the_file_reports_the_same(self):
        rows = "reference,one-kernel,multi-kernel,graph,hot,speed,other-speeds,spread,after-gemm"
        run = self.compare("run", rows)
        self.assertEqual((run.returncode, run.stdout.count("| pass")), (0, 9), run.stdout)
        self.assertIn("10.0× (0.100 s; nvbench-entropy 1.00 s)", run.stdout)
        self.assertRegex(run.stdout, r"\| spin_10 +\| +10.90 \| +10.90 \| +13.15 ")
        self.assertIn("- do_bench: not found", run.stdout)
        self.assertEqual(self.compare("report", rows).stdout, run.stdout)

    def test_each_row_misses_just_past_its_limit(self):
        for row, table, key, value in [
            ("reference", "cupti", "spin_100", 101.01),
            ("one-kernel", "cold", "copy_1", 1.69),
            ("one-kernel", "cold", "copy_512", 353.6),
            ("multi-kernel", "cold", "chain_20", 84.9),
            ("graph", "graph", "spin_10", 11.06),
            ("hot", "hot", "empty_slow_host", 2.07),
            ("speed", "seconds", "cold", 0.126),
            ("other-speeds", "seconds", "graph", 0.201),
            ("after-gemm", "cold", "fma_4096_after_gemm", 147.5),
        ]:
            with self.subTest(row=row, key=key):
                self.setUp()
                self.script[table][key] = value
                run = self.compare("run", row)
                self.assertEqual((run.returncode, run.stdout.count("| miss")), (1, 1), run.stdout)

    def test_rows_judged_across_processes(self):
        def processes(*factors, peak_mb=10):
            return [
                dict(process_s=f, cpu_s=f, peak_mb=peak_mb, times_us=dict.fromkeys(TRUTH, f))
                for f in factors
            ]

        good = {"cold": processes(100, 101), "nvbench-entropy": processes(1000, 1010)}
        good |= {"compile-bare": processes(1), "compile-minimal": processes(2)}
        good |= {"cases-1": processes(1), "cases-1000": processes(1), "cases-10000": processes(12)}
        for row, worse in [
            ("spread", {"cold": processes(100, 101.3)}),
            ("speed", {"cold": processes(100, 100, 202)}),
            ("compile", {"compile-minimal": processes(2.1)}),
            ("scaling", {"cases-10000": processes(12.1)}),
            ("scaling", {"cases-10000": processes(10, peak_mb=161)}),
        ]:
            for series, verdict in [(good, "| pass"), (good | worse, "| miss")]:
                (self.work / "peers.json").write_text(json.dumps(dict(started="", series=series)))
                self.assertIn(verdict, self.compare("report", row).stdout, row)

    def test_a_failed_workload_cannot_win_on_speed(self):
        del self.script["cold"]["sort_16"]
        run = self.compare("run", "speed,one-kernel")
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stdout, r"cold did not time every workload +\| no data")
        self.assertIn("- cold: sort_16: it broke", run.stdout)
        self.assertIn("| pass", run.stdout)

    def test_a_broken_peer_costs_only_its_rows(self):
        for body, said in [("echo no driver >&2; exit 3", "no driver"), ("true", "not be read")]:
            self.install("nvbench_suite", f"#!/bin/sh\n{body}\n")
            run = self.compare("run", "spread,one-kernel")
            self.assertRegex(run.stdout, f"- nvbench-entropy: .*{said}")
            self.assertEqual(run.stderr.count("nvbench-entropy"), 1, "it is not tried again")
            self.assertIn("| pass", run.stdout)

    def test_the_time_limit_leaves_each_series_one_process(self):
        self.compare("run", "spread", "--time-limit", "0")
        series = json.loads((self.work / "peers.json").read_text())["series"]
        self.assertEqual([len(processes) for processes in series.values()], [1, 1])

    def test_bad_input_is_named(self):
        for step, rows, said in [("run", "sped", "'sped'"), ("report", "speed", "script.json")]:
            run = self.compare(step, rows, "--json", self.work / "script.json")
            self.assertEqual(run.returncode, 2)
            self.assertIn(said, run.stderr)


if __name__ == "__main__":
    unittest.main()
