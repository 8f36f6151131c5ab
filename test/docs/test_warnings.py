"""The manual explains exactly the warnings that the library can give."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]


class Warnings(unittest.TestCase):
    def test_every_code_has_a_row(self):
        source = (ROOT / "lib/observe/warnings.cpp").read_text("utf-8")
        manual = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
        given = re.findall(r'return \{\s*"([a-z-]+)",', source)
        self.assertGreaterEqual(len(given), len(re.findall(r"^warning ", source, re.MULTILINE)))
        rows = re.findall(r"^\| `([a-z-]+)` \|", manual, re.MULTILINE)
        self.assertCountEqual(set(given), rows)


if __name__ == "__main__":
    unittest.main()
