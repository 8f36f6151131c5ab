"""What the program prints and writes, and how it lives with a custom main."""

import json
import os
import pty
import resource
import signal
import unittest

from harness import FIXTURE, Case


class Outputs(Case):
    def test_a_plain_run(self):
        results = self.measure("-b fine --tag commit=a=b --csv out.csv --md out.md --best n")
        self.assertEqual([r["id"] for r in results], [f"fine/n={n}/cpu" for n in (1, 2, 3)])
        self.assertEqual([r["time_ns"]["estimate"] for r in results], [1000, 2000, 3000])
        run = self.document()["run"]
        self.assertEqual(run["tags"], {"commit": "a=b"})
        self.assertEqual(run["command"][:3], [FIXTURE, "-b", "fine"])
        self.assertRegex(run["started"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertGreater(run["wall_s"], 0)
        self.assertIn("2.000", self.stdout)
        self.assertIn("2.000", (self.folder / "out.md").read_text())
        self.assertEqual(self.stderr, "")
        self.assertEqual(
            sorted(os.listdir(self.folder)), ["journal", "out.csv", "out.json", "out.md"]
        )

    def test_noise_never_reaches_a_document_on_standard_output(self):
        for how in ["--json -", "--json=-", "--json stdout", "--json /dev/stdout --in-process"]:
            with self.subTest(how):
                self.run_with(f"-b host -a how=print --shout {how}", env={"NOISY": "1"})
                self.assertEqual(json.loads(self.stdout)["results"][0]["status"], "ok")
                self.assertIn("noise from a case", self.stderr)
                self.assertIn("noise before main", self.stderr)
                self.assertIn("noise from a flag", self.stderr)

    def test_a_program_that_never_runs_keeps_its_standard_output(self):
        self.run_with("--json -", env={"NOISY": "1", "MAIN": "aloof"})
        self.assertEqual((self.stdout, self.stderr), ("noise before main\n", ""))

    def test_quiet_prints_only_failures(self):
        self.run_with("-b fine -q")
        self.assertEqual(self.stdout + self.stderr, "")
        self.run_with("-b host -a how=throw -q", 1)
        self.assertEqual(self.stdout, "")
        self.assertRegex(self.stderr, "host/how=throw/when=before/cpu failed: .*thrown on purpose")

    def test_skipping_fails_only_if_nothing_is_measured(self):
        self.measure("-b host -a how=skip,none")
        self.measure("-b host -a how=skip", 1)
        self.assertIn("nothing was measured", self.stderr)

    def test_bad_destinations_are_refused_before_measuring(self):
        for how in ["--json no/a", "--csv .", "--md no/a", "--json a --csv ./a", "--md - --csv -"]:
            with self.subTest(how):
                self.run_with(f"-b fine {how}", 2)
                self.assertEqual(os.listdir(self.folder), [])

    def test_a_full_disk_leaves_a_whole_file_and_the_table(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

        self.run_with("-b fine -a n=1:40 --json out.json", 1, preexec_fn=limit)
        self.assertFalse(self.document()["run"]["complete"])
        self.assertIn("out.json", self.stderr)
        self.assertIn("40.00", self.stdout)
        self.assertEqual(sorted(os.listdir(self.folder)), ["journal", "out.json"])

    def test_a_failed_write_to_standard_output_is_reported(self):
        with open("/dev/full", "w") as full:
            self.run_with("-b fine --json -", 1, stdout=full)
        self.assertIn("No space left", self.stderr)

    def test_a_closed_pipe_does_not_cost_the_file(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.run_with("-b fine --json out.json", -signal.SIGPIPE, stdout=writer)
        os.close(writer)
        self.assertEqual(self.stderr, "")
        self.assertEqual(self.statuses(), ["ok"] * 3)

    def test_progress_shows_on_a_terminal_only(self):
        slow = "-b fine -b host -a how=hang --case-timeout 2"
        terminal, side = pty.openpty()
        self.run_with(slow, 1, {"TERM": "xterm"}, stderr=side)
        self.assertRegex(os.read(terminal, 65536).decode(), r"\[4/4\] about \d+ s left +host/")
        os.close(terminal)
        os.close(side)
        self.run_with(slow, 1, {"TERM": "xterm"})
        self.assertNotIn("[4/4]", self.stderr)


class Queries(Case):
    def test_they_measure_nothing(self):
        for query, expected in [
            ("--help", "--extra VALUE"),
            ("--help-axis", "n[pow2]=[4:10]"),
            ("--version", "libbench "),
            ("--list -a n=5:7", "[2] fine  (cpu, 3 cases)\n    n: 5, 6, 7\n"),
            ("-l --filter n=[13]", "    fine/n=1\n    fine/n=3\n2 cases in all"),
        ]:
            with self.subTest(query):
                self.run_with(query)
                self.assertIn(expected, self.stdout)
                self.assertEqual(self.said(), [])


class CustomMain(Case):
    def test_its_own_options_reach_the_worker(self):
        results = self.measure("--extra 4 --twice -b extra")
        self.assertEqual(results[0]["id"], "extra/n=8/cpu")
        self.run_with("--extra four", 2)
        self.assertIn("--extra 'four'", self.stderr)

    def test_it_may_strip_flags_and_change_directory(self):
        (self.folder / "below").mkdir()
        self.run_with("--descend -b below --json ../out.json")
        self.assertEqual(self.statuses(), ["ok"])

    def test_the_worker_may_be_another_command(self):
        results = self.measure("-b fine", env={"WORKER": f"{FIXTURE} -b fine -a n=1:3"})
        self.assertEqual([r["time_ns"]["estimate"] for r in results], [1000, 2000, 3000])
        self.run_with("-b fine", 2, {"WORKER": f"{FIXTURE} -b host"})
        self.assertIn("must register the same cases", self.stderr)

    def test_each_process_is_prepared_once(self):
        results = self.measure("-b fine")
        self.assertEqual(results[2]["metrics"][0]["value"], 1)

    def test_it_must_do_the_same_each_time(self):
        self.run_with("-b pid", 2, {"MAIN": "unsteady"})
        self.assertIn("must register the same cases", self.stderr)
        self.run_with("-b fine", 1, {"MAIN": "once"})
        self.assertIn("exit(7) before it could measure", self.stderr)

    def test_registration_mistakes_are_all_reported_at_the_start(self):
        self.run_with("-b host", 2, {"MAIN": "mistaken"})
        self.assertIn("'fine': axis 'n' has no values", self.stderr)
        self.assertIn("registered twice", self.stderr)


if __name__ == "__main__":
    unittest.main()
