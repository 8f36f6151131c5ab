"""The hooks of main, reading times and the options for scripts, on a GPU."""

import json
import os
import statistics
import subprocess
import sys
import unittest

from relinked import Case, metrics


class OnGpu(Case):
    def test_the_pool_is_made_once_and_each_time_is_read_back(self):
        cold, hot = self.measure("--backend cold,hot")
        self.assertEqual(self.stderr.count("the pool has been made"), 1)
        for name, result in {"read GPU Time": cold, "read Batch GPU": hot}.items():
            self.assertAlmostEqual(metrics(cold)[name] * 1e9, result["time_ns"]["estimate"], 1)

    def test_the_listed_device_is_the_one_that_cuda_describes(self):
        device = json.loads(self.run_with("--jsonlist-devices"))["devices"][0]
        self.assertIn(
            device["global_memory_bus_width"], [metrics(self.measure("")[0])["bus"], None]
        )
        self.assertGreater(device["number_of_sms"], 0)

    def test_the_samples_are_in_seconds(self):
        (state,) = self.benchmarks("--stopping-criterion entropy -d 0")[0]["states"]
        self.assertAlmostEqual(statistics.median(self.samples(state)), 102e-6, delta=4e-6)


if __name__ == "__main__":
    command = [os.environ["SUITE"], "--jsonlist-devices"]
    if b"no GPU can be used" in subprocess.run(command, capture_output=True, check=False).stderr:
        sys.exit(77)
    unittest.main()
