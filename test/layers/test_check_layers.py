"""The check of includes finds each kind of fault, and passes what is allowed."""

import tempfile
import unittest
from pathlib import Path

from check_layers import faults

HEADERS = [
    "include/bench/result.hpp",
    "lib/model/a.hpp",
    "lib/io/a.hpp",
    "lib/stats/a.hpp",
    "lib/render/a.hpp",
    "backends/a.hpp",
    "backends/hot/a.hpp",
    "backends/cuda/a.hpp",
    "backends/cuda/timing/a.hpp",
    "backends/cuda/tracing/a.hpp",
]


def faults_with(includes):
    with tempfile.TemporaryDirectory() as folder:
        for name, header in (dict.fromkeys(HEADERS, "<vector>") | includes).items():
            file = Path(folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"#include {header}\n")
        return list(faults(Path(folder), ["include", "lib", "backends"]))


class Layers(unittest.TestCase):
    def test_allowed_includes_pass(self):
        allowed = {
            "include/bench/thrust.cuh": "<thrust/sort.h>",
            "include/bench/compat/nvbench/b.cuh": "<cuda_runtime_api.h>",
            "lib/render/b.cpp": '"io/a.hpp"',
            "lib/io/b.cpp": "<unistd.h>",
            "backends/cold/b.cpp": "<bench/result.hpp>",
            "backends/graph/b.cpp": '"cuda/tracing/a.hpp"',
            "backends/cuda/tracing/b.cpp": '"cuda/timing/a.hpp"',
            "backends/cuda/b.cpp": '"stats/a.hpp"',
        }
        self.assertEqual(faults_with(allowed), [])

    def test_each_wrong_include_is_named(self):
        for file, header in [
            ("include/bench/b.hpp", "<fmt/format.h>"),
            ("include/bench/detail/b.hpp", '"model/a.hpp"'),
            ("lib/run/b.cpp", '"render/a.hpp"'),
            ("lib/run/b.cpp", '"../render/a.hpp"'),
            ("lib/run/b.cpp", "<cuda_runtime.h>"),
            ("lib/run/b.cpp", '"cuda/a.hpp"'),
            ("lib/unknown/b.cpp", "<vector>"),
            ("backends/cold/b.cpp", '"model/a.hpp"'),
            ("backends/cold/b.cpp", "<cuda_runtime.h>"),
            ("backends/graph/b.cpp", '"hot/a.hpp"'),
            ("backends/cuda/timing/b.cpp", '"cuda/tracing/a.hpp"'),
            ("backends/cuda/memory/b.cpp", '"cuda/a.hpp"'),
            ("backends/b.cpp", '"io/a.hpp"'),
        ]:
            with self.subTest(file=file, header=header):
                (fault,) = faults_with({file: header})
                self.assertTrue(fault.startswith(file + ": "), fault)

    def test_a_cycle_within_a_folder_is_found(self):
        (fault,) = faults_with({"lib/io/a.hpp": '"io/b.hpp"', "lib/io/b.hpp": '"io/a.hpp"'})
        self.assertRegex(fault, "a cycle: .*lib/io/b.hpp")


if __name__ == "__main__":
    unittest.main()
