"""The examples of docs/judging.md run as they are written."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/judging.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(ROOT / "bench/examples/judge", tmp_path, dirs_exist_ok=True)


def test_the_command_gives_the_documented_keys(command, tmp_path):
    ran = command(*re.search(r"^python -m libbench.judge (.*)", PAGE, re.M)[1].split())
    assert ran.returncode == 0, ran.stderr
    lines = (tmp_path / "verdicts.jsonl").read_text().splitlines()
    verdicts = {verdict["candidate"]: verdict for verdict in map(json.loads, lines)}
    assert verdicts["fused.py"]["status"] == "passed"
    assert verdicts["shortcut.py"]["status"] == "incorrect"
    rows = PAGE.split("| key | meaning |\n")[1].split("\n\n")[0].splitlines()
    keys = [key for row in rows for key in re.findall(r"`(\w+)`", row.split("|")[1])]
    assert sorted(keys) == sorted(verdicts["fused.py"])


def test_the_script_needs_no_main_guard_and_imports_no_framework(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    (tmp_path / "script.py").write_text(f"{code}import sys\nassert 'torch' not in sys.modules")
    printed = subprocess.check_output([sys.executable, "-B", "script.py"], cwd=tmp_path, text=True)
    assert printed.split()[0] == "passed"
