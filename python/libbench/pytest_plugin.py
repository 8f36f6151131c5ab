"""The pytest fixture `bench`, with one table and one result file for a test run."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Generator
from typing import Any, ParamSpec, TypeVar

import pytest

from ._results.results import Result, from_json, renamed, save, table
from ._timing.keywords import Call
from ._timing.measure import measure

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_MEASURED = pytest.StashKey[Result]()


class Fixture:
    """Times one function for a test. `result` has the time afterwards."""

    def __init__(self, item: pytest.Item) -> None:
        self.result: Result | None = None
        self._item = item
        self._used = False

    def __call__(
        self,
        fn: Callable[Arguments, Returned],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Returned:
        """Times `fn(*args, **kwargs)`, and returns what one more call of it returns."""
        call = functools.partial(fn, *args, **kwargs)
        if reset := self._time(call, {}):
            reset()
        return call()

    def measure(self, fn: Call, **keywords: Any) -> Result | None:
        """Takes the keywords of `libbench.measure`. Returns None under --libbench-disable."""
        reset = self._time(fn, keywords)
        if self.result is None:
            if reset:
                reset()
            fn()
        return self.result

    def _time(self, fn: Call, keywords: dict[str, Any]) -> Call | None:
        """Measures, unless that is disabled. Returns the reset, if there is one."""
        if self._used:
            raise RuntimeError("the bench fixture times one function in a test; parametrize it")
        self._used = True
        options: dict[str, Any] = {"name": self._item.nodeid}
        for marker in reversed(list(self._item.iter_markers("libbench"))):
            if marker.args:
                raise TypeError("the libbench marker takes only keywords, such as backend=")
            options |= marker.kwargs
            # A marker is shared by all of a test's parameters, and each needs a name of its own.
            if "name" in marker.kwargs and (parameters := getattr(self._item, "callspec", None)):
                options["name"] = f"{options['name']}[{parameters.id}]"
        options |= keywords
        config = self._item.config
        # As on a benchmark program's command line, the choice of backend leaves host code alone.
        if config.getoption("libbench_backend") and options.get("backend") != "cpu":
            options["backend"] = config.getoption("libbench_backend")
        if not config.getoption("libbench_disable"):
            self.result = self._item.stash[_MEASURED] = measure(fn, **options)
        return options.get("reset")


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> Fixture:
    """Times a function with libbench: bench(fn, *args, **kwargs)."""
    return Fixture(request.node)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("libbench")
    group.addoption("--libbench-backend", metavar="NAME", help="cold, hot, cupti, graph or cpu")
    group.addoption("--libbench-json", metavar="FILE", help="write the results to this file")
    group.addoption("--libbench-disable", action="store_true", help="call each function, untimed")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "libbench(**keywords): keywords of libbench.measure")
    if not hasattr(config, "workerinput"):  # Under pytest-xdist, only the controller reports.
        config.pluginmanager.register(_Reporter(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # A test that fails has timed something wrong. Plain text survives the way back from a worker.
    if report.when == "call" and report.passed and (result := item.stash.get(_MEASURED, None)):
        report.libbench = [result._json, result._devices_json]  # type: ignore[attr-defined]
    return report


def _named_apart(measured: list[tuple[str, Result]]) -> list[Result]:
    """A file holds each id once, though tests may share a name, or run several times."""
    tests_with_id = defaultdict(set)
    for test, result in measured:
        tests_with_id[result.id].add(test)
    runs: Counter[str] = Counter()
    results = []
    for test, result in measured:
        runs[test] += 1
        whose = f"[{test}]" if len(tests_with_id[result.id]) > 1 else ""
        which = f"#{runs[test]}" if runs[test] > 1 else ""
        suffix = whose + which
        results.append(renamed(result, result.benchmark + suffix) if suffix else result)
    return results


class _Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self._measured: list[tuple[str, Result]] = []
        self._results: list[Result] = []
        self._error: Exception | None = None
        path = config.getoption("libbench_json")
        self._path = config.invocation_params.dir / path if path else None
        if self._path and not self._path.parent.is_dir():
            raise pytest.UsageError(f"--libbench-json: there is no folder {self._path.parent}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if measured := getattr(report, "libbench", None):
            (result,) = from_json([measured[0]], measured[1])
            self._measured.append((report.nodeid, result))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._results = _named_apart(self._measured)
        if not (self._path and self._results):
            return
        try:
            save(self._path, self._results)
        except (OSError, ValueError) as error:
            self._error = error
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._results:
            terminalreporter.section("libbench")
            terminalreporter.write_line(table(self._results))
        elif self._path:
            message = f"--libbench-json: no passing test was timed, so {self._path} is not written"
            terminalreporter.write_line(message, yellow=True)
        if self._error:
            terminalreporter.write_line(f"--libbench-json: {self._error}", red=True)
