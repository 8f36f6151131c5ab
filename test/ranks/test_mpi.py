"""C++ programs under a real mpirun."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

OPEN_MPI = {
    # Open MPI leaks from plug-ins that it has unloaded by then, which no suppression can name.
    "LSAN_OPTIONS": "detect_leaks=0",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def mpirun(program, *arguments, ranks=2):
    """Returns the finished launcher, and the results in the file that it wrote, if any."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.json")
        command = [
            os.environ["MPIEXEC"],
            "-n",
            str(ranks),
            os.environ[program],
            "--json",
            str(path),
        ]
        done = subprocess.run(
            [*command, *arguments],
            env=os.environ | OPEN_MPI | {"STAND_IN_GPUS": "2"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        return done, json.loads(path.read_text())["results"] if path.exists() else []


class Ranks(unittest.TestCase):
    def test_the_example_gives_one_table_and_one_file(self):
        done, results = mpirun("EXAMPLE", "--timeout", "0.2", ranks=3)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(re.findall(r"\b65536\b.*s\b", done.stdout.split("warning")[0])), 1)
        self.assertEqual([len(r["ranks"]["time_ns"]) for r in results], [3, 3])

    def test_each_rank_has_its_own_gpu_and_all_have_the_slowests_time(self):
        done, (result,) = mpirun("FIXTURE", "--filter", "on_gpu")
        self.assertEqual(done.returncode, 0, done.stderr)
        said = sorted(re.findall(r"rank (\d): device (\d), (\d+) calls, (\d+) ns", done.stdout))
        calls = said[0][2]
        self.assertEqual(said, [("0", "0", calls, "1500"), ("1", "1", calls, "1500")])
        self.assertEqual(result["ranks"], {"count": 2, "time_ns": [1000, 1500]})

    def test_what_goes_wrong_on_one_rank_ends_that_case_on_all(self):
        done, results = mpirun("FIXTURE", "--filter", "goes_wrong", "--samples", "5")
        self.assertEqual((done.returncode, len(results)), (1, 12), done.stderr)
        for result in results:
            rank, when = result["axes"]["rank"], result["axes"]["when"]
            with self.subTest(rank=rank, when=when):
                status = {"nowhere": "ok", "skip": "skipped"}.get(when, "failed")
                self.assertEqual(result["status"], status)
                if status != "ok":
                    self.assertIn(
                        "check failed" if when == "check" else "planted", result["message"]
                    )
                if status != "ok" and rank != 0:
                    self.assertIn("rank 1: ", result["message"])

    def test_a_rank_that_leaves_the_others_in_a_collective_ends_the_job(self):
        axes = "--axis", "rank=1", "--axis", "when=before-collective"
        done, _ = mpirun("FIXTURE", "--filter", "goes_wrong", *axes)
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "rank 1: .*planted.*rank 0 did not answer")

    def test_help_and_bad_usage_end_every_rank(self):
        done, _ = mpirun("EXAMPLE", "--help")
        self.assertEqual((done.returncode, done.stdout.count("--min-samples")), (0, 1))
        done, _ = mpirun("EXAMPLE", "--repeat", "2")
        self.assertEqual(done.returncode, 2)
        self.assertEqual(done.stderr.count("need worker processes"), 1)


if __name__ == "__main__":
    unittest.main()
