import subprocess
import sys
import textwrap

import pytest
from gallery import model, task_source


@pytest.fixture(scope="session", autouse=True)
def builds(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path_factory.mktemp("builds")))
        yield


@pytest.fixture(scope="session")
def judge(builds):
    from libbench.judge import Judge

    with Judge(["cpu"], timeout=8, memory_limit=2) as judge:
        yield judge


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return write


@pytest.fixture
def command(tmp_path):
    """Runs the judge's command line on the CPU, to its end unless `wait` is false."""

    def run(*arguments, wait=True):
        words = [sys.executable, "-B", "-m", "libbench.judge", "-d", "cpu", *map(str, arguments)]
        if not wait:
            return subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture
def relu(write):
    """The task, and a function that writes a candidate for it."""
    task = write("relu.py", task_source("relu"))
    return task, lambda name, forward, top="": write(name, model("ModelNew", forward, top=top))
