"""The manual explains exactly the findings and the sets of counters that the library has."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/tuning.md").read_text("utf-8").partition("## The findings")[2]


class Findings(unittest.TestCase):
    def test_every_code_has_a_row(self):
        source = (ROOT / "lib/explain/findings.cpp").read_text("utf-8")
        given = re.findall(r'\{\s*"([a-z-]+)",', source)
        self.assertCountEqual(given, re.findall(r"^\| `([a-z-]+)` \|", MANUAL, re.MULTILINE))

    def test_every_set_stands_beside_a_finding(self):
        source = (ROOT / "lib/model/counters.cpp").read_text("utf-8")
        sets = re.findall(r'\{"([a-z-]+)",', source)
        self.assertCountEqual(sets, ["default", *re.findall(r"\. \| `([a-z-]+)` \|", MANUAL)])


if __name__ == "__main__":
    unittest.main()
