import os
import signal
import subprocess
import sys
import textwrap

import pytest

# A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def python(tmp_path):
    """Runs source code as a script in a fresh process, and returns the finished process."""

    def run(source, *arguments, **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        return subprocess.run(
            [sys.executable, "-B", script, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def interruptions():
    """Runs an action again and again, with Ctrl-C at each new line that it reaches in some files.

    It yields each place, after KeyboardInterrupt has come out of the action.
    """

    def run(action, *files):
        tried = []

        def trace(frame, event, _):
            place = (frame.f_code.co_filename, frame.f_lineno, event)
            if not place[0].endswith(files):
                return None
            if len(tried) == before and place not in tried:
                tried.append(place)
                signal.raise_signal(signal.SIGINT)
            return trace

        while True:
            before = len(tried)
            try:
                sys.settrace(trace)
                action()
            except KeyboardInterrupt:
                sys.settrace(None)
                yield tried[-1]
            else:
                assert len(tried) == before, f"Ctrl-C was lost at {tried[-1]}"
                assert tried
                return
            finally:
                sys.settrace(None)

    return run


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session):
    """A run in which everything was skipped exits with CTest's status for a skipped test."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if outcomes.get("skipped") and not outcomes.keys() & {"passed", "failed", "error"}:
        session.exitstatus = 77
