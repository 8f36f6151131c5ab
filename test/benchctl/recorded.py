"""compare's verdicts on runs that bench/verdicts.py recorded on an H100, less their samples."""

import sys
import unittest
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "bench"))
from verdicts import MODES, PLANTED, verdicts  # noqa: E402

BENCHCTL = Path(sys.argv.pop(1))


def compare(mode, before, after):
    files = (HERE / "data" / "h100" / f"{mode}-{name}.json" for name in (before, after))
    return dict(verdicts(BENCHCTL, *files))


def changes(found):
    return {result: v for result, v in found.items() if v in ("faster", "slower")}


class Recorded(unittest.TestCase):
    def test_a_binary_does_not_differ_from_itself(self):
        for mode in MODES:
            found = compare(mode, "unchanged-00", "unchanged-02")
            self.assertEqual(len(found), 48)
            self.assertEqual(changes(found), {})

    def test_exactly_the_planted_slowdowns_are_caught(self):
        for mode in MODES:
            found = compare(mode, "unchanged-00", "slower-00")
            self.assertEqual(changes(found), {f"{name}/cold": "slower" for name in PLANTED})
            found = compare(mode, "slower-00", "unchanged-02")
            self.assertEqual(changes(found), {f"{name}/cold": "faster" for name in PLANTED})


if __name__ == "__main__":
    unittest.main()
