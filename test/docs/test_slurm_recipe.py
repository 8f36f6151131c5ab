"""The manual's Slurm recipe, run with a function in place of sbatch."""

import re
import subprocess
import unittest
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/command-line.md").read_text("utf-8")
(RECIPE,) = (b for b in re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL) if "--parsable" in b)
SBATCH = r"""
sbatch() { if [ "$1" = --parsable ]; then echo "$0"; else printf '%s\n' "$@"; fi; }
"""


def merge_arguments(printed_by_sbatch):
    command = ["sh", "-ec", SBATCH + RECIPE, printed_by_sbatch]
    return subprocess.check_output(command, text=True).splitlines()


class Recipe(unittest.TestCase):
    def test_the_merge_follows_the_array_on_its_cluster(self):
        command = "benchctl merge shard-42-*.json -o all-42.json"
        merge = ["--dependency=afterany:42", "--wrap", command]
        self.assertEqual(merge_arguments("42"), merge)
        self.assertEqual(merge_arguments("42;east"), ["--clusters=east", *merge])


if __name__ == "__main__":
    unittest.main()
