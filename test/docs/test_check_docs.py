import tempfile
import unittest
from pathlib import Path

from check_docs import problems

QUOTE = "<!-- from a.cpp -->\n```cpp\n{}\n```\n"


class CheckDocs(unittest.TestCase):
    def check(self, readme, compiled=("a.cpp",)):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            (root / "a.cpp").write_text("void f() {\n  one();\n  two();\n}\n")
            (root / "docs").mkdir()
            (root / "docs/page.md").write_text("# The `--json` flag\n[up](../README.md)\n")
            (root / "README.md").write_text(readme)
            return "\n".join(problems(root, {root / name for name in compiled}))

    def test_accepts_quoted_code_and_good_links(self):
        text = QUOTE.format("one();\ntwo();") + "```sh\n[a](b)\n```\n`[](int x)`\n"
        text += "[a](docs/page.md#the---json-flag) [b](https://example.org/x)"
        self.assertEqual(self.check(text), "")

    def test_names_each_fault(self):
        for readme, fault in [
            ("text\n```cpp\none();\n```\n", "line 2 has no <!-- from"),
            (QUOTE.format("two();\none();"), "is not in a.cpp"),
            (QUOTE.format("ne();"), "is not in a.cpp"),
            (QUOTE.replace("a.cpp", "b.cpp"), "does not exist"),
            ("![a](docs/gone.png)", "no file"),
            ("[a](a.cpp)", "not installed"),
            ("[a](docs/page.md#gone)", "no heading"),
        ]:
            with self.subTest(readme):
                self.assertIn(fault, self.check(readme))

    def test_refuses_a_source_that_is_not_built(self):
        self.assertIn("not compiled", self.check(QUOTE.format("one();"), compiled=()))


if __name__ == "__main__":
    unittest.main()
