"""The Python package and the command line have what the manual's tables and examples show."""

import functools
import inspect
import re
import subprocess
import sys
import time
import types
import typing
from pathlib import Path

import pytest

import libbench

pytestmark = pytest.mark.filterwarnings("ignore::libbench.MeasurementWarning")

DOCS = Path(__file__).parents[2] / "docs"


def section(page, heading):
    return (DOCS / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def first_column(text, title):
    """The names in the first column of each table that has this title."""
    tables = re.findall(rf"^\| {title} \|.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    names = [name for cell in cells for name in re.findall(r"`([\w-]+)", cell)]
    assert names
    return names


def test_measure_takes_every_keyword():
    *named, rest = inspect.signature(libbench.measure).parameters.values()
    # The annotation is text, since Python 3.10 has no Unpack.
    (name,) = re.findall(r"Unpack\[(\w+)\]", rest.annotation)
    keywords = libbench.measure.__globals__[name]
    taken = {parameter.name for parameter in named} | typing.get_type_hints(keywords).keys()
    assert set(first_column(section("python.md", "Timing one call"), "keyword")) <= taken


def test_a_result_has_every_key_and_no_other():
    result = libbench.measure(lambda: None, "cpu", samples=3)
    keys = first_column(section("json-format.md", "A result"), "key")
    assert sorted(keys) == sorted(result.to_dict())
    assert [key for key in keys if not hasattr(result, key)] == []


def test_the_example_of_comparing_and_racing_runs(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", section("python.md", "Comparing and racing"), re.S)
    on_host = {
        name: functools.partial(getattr(libbench, name), backend="cpu", timeout=0.1)
        for name in ("compare", "race")
    }
    names = {
        "libbench": types.SimpleNamespace(**on_host),
        "partial": functools.partial,
        "eager": lambda: time.sleep(0.005),
        "fused": lambda: None,
        "launch": lambda block: time.sleep(0 if block == 256 else 0.005),
    }
    exec(code, names)
    speedup, winners = capsys.readouterr().out.splitlines()
    assert float(speedup) > 1
    assert winners == "256 []"


def test_a_program_takes_every_option(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import libbench\nlibbench.main()\n")
    usage = subprocess.check_output([sys.executable, "-B", script, "--help"], text=True)
    options = first_column((DOCS / "command-line.md").read_text("utf-8"), "option")
    assert set(options) <= set(re.findall(r"-[\w-]+", usage))
