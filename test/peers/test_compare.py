"""Runs bench/peers/compare.py against scripted harnesses."""

import json
import os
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
TRUTH |= {"fma_4096": 146, "chain_2": 7, "chain_6": 23}

# Stand-ins for what python_suite.py imports. A timer calls its workload and returns milliseconds.
PACKAGES = {
    "torch/__init__.py": "from unittest.mock import Mock\n__version__, cuda = '2', Mock()",
    "torch/_inductor/runtime/benchmarking.py": (
        "class Scripted:\n"
        "    def benchmark_gpu(self, call): return call() or 0.005\n"
        "benchmarker = Scripted()"
    ),
    "triton/__init__.py": (
        "from unittest.mock import Mock\n"
        "__version__, runtime = '3', Mock(**{'driver.active.get_current_stream.return_value': 0})"
    ),
    "triton/testing.py": "def do_bench(call): return call() or 0.007",
    "ctypes.py": (
        "from unittest.mock import Mock\n"
        "c_char_p = c_bool = c_void_p = None\n"
        "CDLL = lambda path: Mock(**{'workload_error.return_value': None})"
    ),
}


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

    def install_python_timers(self):
        self.install("libworkloads.so", "")
        for name, text in PACKAGES.items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / name).write_text(text)

    def compare(self, step, rows, *options):
        (self.work / "script.json").write_text(json.dumps(self.script))
        counts = "cold=2,hot=1,cupti=1,graph=1,nvbench-entropy=2,slow-host=1,inductor=1"
        places = [f"--work={self.work}", f"--libbench={self.work}"]
        command = [sys.executable, "-B", str(COMPARE), step, *places, "--processes", counts]
        command += ["--rows", rows] if rows else []
        environment = os.environ | {"PYTHONPATH": str(self.work)}
        done = subprocess.run([*command, *options], capture_output=True, text=True, env=environment)
        self.assertNotRegex(done.stderr, "(?m)^Traceback")
        return done

    def test_good_figures_pass_and_the_file_reports_the_same(self):
        rows = "reference,one-kernel,multi-kernel,graph,hot,speed-nvbench,other-speeds,spread"
        rows += ",after-gemm"
        run = self.compare("run", rows)
        self.assertEqual((run.returncode, run.stdout.count("| pass")), (0, 9), run.stdout)
        self.assertIn("10.00× (0.100 s against 1.000 s)", run.stdout)
        self.assertRegex(run.stdout, r"\| spin_10 +\| +10.90 \| +10.90 \| +13.15 ")
        self.assertEqual(self.compare("report", rows).stdout, run.stdout)

    def test_python_timers_fail_alone(self):
        self.install_python_timers()
        left_out = "nvbench nvbench-entropy hot cupti graph slow-host after-gemm compile-bare"
        left_out += " compile-minimal cases-1 cases-1000 cases-10000"
        counts = ["cold=1,inductor=1,do_bench=1", *(f"{name}=0" for name in left_out.split())]
        run = self.compare("run", None, "--processes", ",".join(counts))
        self.assertRegex(run.stdout, r"\| chain_6 +\| +23.00 \| +5.00 \| +7.00 ")
        self.assertIn("PyTorch 2 Scripted; Triton 3", run.stdout)
        self.assertRegex(run.stdout, "- do_bench_cudagraph: .*has no attribute")
        self.assertRegex(run.stdout, "- flashinfer: .*No module named")
        (inductor,) = json.loads((self.work / "peers.json").read_text())["series"]["inductor"]
        self.assertEqual(len(inductor["details"]["repetitions_s"]), 4)

    def test_the_deviation_has_a_limit_for_each_kind_of_workload(self):
        def report(name, us, count=30):
            # Half above and half below, so that the standard deviation of 30 is `us`.
            times = [TRUTH[name] + (-1) ** i * us * (29 / 30) ** 0.5 for i in range(count)]
            cold = [dict(times_us=TRUTH | {name: t}) for t in times]
            (self.work / "peers.json").write_text(
                json.dumps(dict(started="", series={"cold": cold}))
            )
            return self.compare("report", "deviation").stdout

        for name, limit in [("chain_2", 0.25), ("copy_512", 2.8), ("chain_6", 0.575)]:
            self.assertIn("| pass", report(name, 0.99 * limit), name)
            self.assertIn("| miss", report(name, 1.01 * limit), name)
        self.assertRegex(report("sort_16", 4), r"(?s)\| sort_16 +\| +165.00 \| +4.000 .*\| pass")
        self.assertIn("| no data", report("chain_2", 0, count=29))

    def test_each_row_misses_just_past_its_limit(self):
        for row, table, key, value in [
            ("reference", "cupti", "spin_100", 101.01),
            ("one-kernel", "cold", "copy_1", 1.69),
            ("one-kernel", "cold", "copy_512", 353.6),
            ("multi-kernel", "cold", "chain_20", 84.9),
            ("graph", "graph", "spin_10", 11.06),
            ("hot", "hot", "empty_slow_host", 2.07),
            ("speed-nvbench", "seconds", "cold", 0.126),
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
                dict(
                    measure_s=f,
                    results_s=0.7 * f - 5,
                    cpu_s=f,
                    peak_mb=peak_mb,
                    times_us=dict.fromkeys(TRUTH, f),
                )
                for f in factors
            ]

        good = {"cold": processes(100, 101), "nvbench-entropy": processes(1000, 1010)}
        good |= {"inductor": processes(386)}
        good |= {"compile-bare": processes(1), "compile-minimal": processes(2)}
        good |= {"cases-1": processes(1), "cases-1000": processes(1), "cases-10000": processes(12)}
        for row, worse in [
            ("spread", {"cold": processes(100, 101.3)}),
            ("speed-inductor", {"inductor": processes(301)}),
            ("speed-results", {"inductor": processes(380)}),
            ("compile", {"compile-minimal": processes(2.1)}),
            ("scaling", {"cases-10000": processes(12.1)}),
            ("scaling", {"cases-10000": processes(10, peak_mb=161)}),
        ]:
            for series, verdict in [(good, "| pass"), (good | worse, "| miss")]:
                (self.work / "peers.json").write_text(json.dumps(dict(started="", series=series)))
                self.assertIn(verdict, self.compare("report", row).stdout, row)

    def test_a_failed_workload_cannot_win_on_speed(self):
        del self.script["cold"]["sort_16"]
        run = self.compare("run", "speed-nvbench,one-kernel")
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
        for step, rows, said in [("run", "sped", "'sped'"), ("report", "spread", "script.json")]:
            run = self.compare(step, rows, "--json", self.work / "script.json")
            self.assertEqual(run.returncode, 2)
            self.assertIn(said, run.stderr)


if __name__ == "__main__":
    unittest.main()
