"""measure, compare and race, on the host."""

import dataclasses
import functools
import json
import os
import pickle
import re
import subprocess
import time
import warnings
from pathlib import Path

import pytest

import libbench
from libbench._results import records as _records
from libbench._timing import keywords as _keywords

pytestmark = pytest.mark.filterwarnings("ignore:(imprecise|unsteady):libbench.MeasurementWarning")

ROOT = Path(__file__).parents[2]
measure = functools.partial(libbench.measure, backend="cpu", timeout=0.1)
compare = functools.partial(libbench.compare, backend="cpu", timeout=0.1)
race = functools.partial(libbench.race, backend="cpu", timeout=0.2)


def spin(microseconds):
    def spinning():
        end = time.perf_counter() + microseconds * 1e-6
        while time.perf_counter() < end:
            pass

    return spinning


def raising(exception, after=0):
    calls = iter(range(after))

    def body():
        if next(calls, None) is None:
            raise exception

    return body


def test_a_result_has_the_time_under_the_names_of_the_json():
    result = measure(spin(200), items=10, bytes_read=8e3, flops=4, arithmetic="bf16")
    assert 200e3 <= result.time_ns.estimate < 2000e3
    assert (result.id, result.status) == ("spinning/cpu", "ok")
    assert result.rates.bytes_per_s == pytest.approx(8e12 / result.time_ns.estimate, rel=1e-5)
    assert (result.work.items, result.work.arithmetic) == (10, "bf16")
    plain = result.to_dict()
    assert plain["time_ns"] == dataclasses.asdict(result.time_ns)
    attributes = {field.name for field in dataclasses.fields(result)} | {"time_ns"}
    assert {name for name in attributes if not name.startswith("_")} == plain.keys()
    assert pickle.loads(pickle.dumps(result)) == result


def test_every_record_has_the_keys_of_an_object_in_the_schema():
    shapes = []
    json.loads(
        (ROOT / "docs/result.schema.json").read_text(),
        object_hook=lambda node: shapes.append(set(node.get("properties", ()))) or node,
    )
    interval = {"estimate", "ci_low", "ci_high"}
    for record in filter(dataclasses.is_dataclass, vars(_records).values()):
        fields = {field.name for field in dataclasses.fields(record)}
        assert record is _records.Interval or fields in shapes or fields - interval in shapes, (
            record
        )


def test_every_setting_is_a_typed_keyword():
    table = (ROOT / "lib/model/settings_table.hpp").read_text()
    assert set(re.findall(r'f\(&settings::\w+,\s*\{"(\w+)"', table)) | {"group"} == set(
        _keywords.Settings.__annotations__
    )


def test_settings_reach_the_scheduler():
    result = measure(spin(1), samples=7, precision=3, flush="none", warm_up=0.001, sustain=None)
    assert (result.sample_count, result.stop) == (7, "samples")
    expected = {"precision_percent": 3, "flush": "none", "warm_up_s": 0.001, "timeout_s": 0.1}
    assert expected.items() <= result.settings.items()


def test_a_stopping_rule_is_shown_the_samples():
    result = measure(spin(1), timeout=5, stop_when=lambda p: len(p.samples_ns) >= 12)
    assert result.stop == "rule"
    assert result.sample_count >= 12


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"timeuot": 1}, TypeError, "timeuot"),
        ({"timeout": "1"}, TypeError, "timeout must be a number"),
        ({"timeout": -1}, ValueError, "timeout"),
        ({"samples": -1}, TypeError, "samples must be a positive integer"),
        ({"flush": "cleen"}, ValueError, "clean, dirty, none"),
        ({"backend": "clod"}, ValueError, "cold"),
        ({"items": -1}, ValueError, "items"),
        ({"bytes_read": 1.5}, TypeError, "bytes_read"),
        ({"flops": 1, "arithmetic": "fp7"}, ValueError, "bf16"),
        ({"flops": -1}, ValueError, "flops must be a count"),
        ({"flops": float("nan")}, ValueError, "flops must be a count"),
        ({"reset": 3}, TypeError, "reset must be a function"),
        ({"stream": "default"}, TypeError, "__cuda_stream__"),
    ],
)
def test_a_bad_argument_is_named(keywords, kind, words):
    with pytest.raises(kind, match=words):
        measure(spin(1), **keywords)


def test_passing_the_value_of_a_call_is_an_error():
    with pytest.raises(TypeError, match="fn must be a function"):
        measure(spin(1)())


@pytest.mark.parametrize("after", [0, 1, 5])
@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, SystemExit])
def test_what_the_body_raises_comes_out_unchanged(kind, after):
    exception = kind("bad \udcff text")
    with pytest.raises(kind) as caught:
        measure(raising(exception, after))
    assert caught.value is exception
    assert caught.traceback[-1].name == "body"
    assert measure(spin(1)).status == "ok"


@pytest.mark.parametrize("hook", ["reset", "check", "stop_when"])
def test_so_does_what_a_hook_raises(hook):
    with pytest.raises(ZeroDivisionError):
        measure(spin(1), timeout=5, **{hook: lambda *_: 1 / 0})


def test_a_reset_precedes_every_call_and_is_not_timed():
    events = []

    def reset():
        events.append("reset")
        spin(2000)()

    result = measure(lambda: events.append("call"), reset=reset)
    assert events == ["reset", "call"] * (len(events) // 2)
    assert result.isolated
    assert result.time_ns.estimate < 1000e3


def test_a_check_fails_by_returning_false_and_passes_by_returning_nothing():
    assert measure(spin(1), check=lambda: None).status == "ok"
    with pytest.raises(libbench.MeasurementError, match="the check failed") as caught:
        measure(spin(1), check=lambda: False)
    assert caught.value.result.cause == "check"
    assert pickle.loads(pickle.dumps(caught.value)).result == caught.value.result


def test_a_warning_is_a_python_warning_from_the_callers_line():
    with pytest.warns(libbench.MeasurementWarning) as caught:
        result = measure(spin(1000), samples=1000, timeout=0.01)
    assert "imprecise" in [warning.code for warning in result.warnings]
    assert [str(w.message).split(":")[0] for w in caught] == [w.code for w in result.warnings]
    assert caught[0].filename == __file__


def test_compare_gives_each_speedup_over_the_first():
    results = compare({"old": spin(800), ("new", 1): spin(100)})
    assert list(results) == ["old", ("new", 1)]
    assert results["old"].speedup is None
    assert results["new", 1].speedup.baseline == "old"
    assert 2 < float(results["new", 1].speedup) < 32


def test_compare_raises_what_a_variant_raises():
    with pytest.raises(KeyError):
        compare({"a": spin(1), "b": raising(KeyError())})


@pytest.mark.parametrize(
    ("fns", "keywords", "kind"),
    [
        ({}, {}, ValueError),
        ([print], {}, TypeError),
        ({1: print, "1": print}, {}, ValueError),
        ({"a": print}, {"reset": {"b": print}}, ValueError),
    ],
)
def test_bad_variants_are_refused(fns, keywords, kind):
    with pytest.raises(kind):
        compare(fns, **keywords)


def test_a_race_finds_the_quickest_and_its_ties():
    fns = {us: spin(us) for us in (3000, 50, 1000)} | {"twin": spin(50)}
    results = race(fns, precision=50)
    assert {results.best, *results.tied} == {50, "twin"}
    assert results[3000].race.outcome == "beaten"


def test_a_race_under_a_profiler_has_no_winner():
    with pytest.raises(LookupError, match="profile=True"):
        _ = race({"a": spin(1), "b": spin(1)}, profile=True).best


def test_in_a_race_a_variant_fails_alone():
    fns = {"raises": raising(KeyError("x")), "wrong": spin(1), "right": spin(300)}
    with pytest.warns(libbench.MeasurementWarning, match="dropped: 2 of 3 .*KeyError: 'x'"):
        results = race(fns, check={"wrong": lambda: False})
    assert results.best == "right"
    with pytest.raises(libbench.MeasurementError, match="check failed"):
        results["wrong"].time_ns  # noqa: B018


def test_a_race_that_nobody_finishes_raises_the_first_error():
    with pytest.raises(KeyError):
        race({"a": raising(KeyError()), "b": raising(OSError())})


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_an_interruption_ends_a_whole_race(kind):
    calls = []
    with pytest.raises(kind):
        race({"a": lambda: calls.append(1), "b": raising(kind())})
    assert calls == [1]  # It was rehearsed, and never sampled.


def test_results_print_as_text():
    result = measure(spin(1), name="a|b <i>")
    assert re.match(r"<Result a\|b <i>/cpu: [\d.]+ .s", repr(result))
    assert "95% CI" in str(result)
    assert "<i>" not in result._repr_markdown_().replace("\\<", "")
    assert "speed-up" in repr(compare({"a": spin(1), "b": spin(2)}))


def test_saved_results_are_an_ordinary_file(tmp_path):
    path = tmp_path / "résultats.json"
    results = [measure(spin(1), name="one"), *compare({"a": spin(1), "b": spin(2)}).values()]
    libbench.save(path, results)
    assert json.loads(path.read_text())["results"] == [r.to_dict() for r in results]
    subprocess.run([os.environ["BENCHCTL"], "compare", path, path], check=True)

    before = path.read_bytes()
    with pytest.raises(ValueError, match="name="):
        libbench.save(path, results * 2)
    assert path.read_bytes() == before
    with pytest.raises((OSError, ValueError), match="missing"):
        results[0].save(tmp_path / "missing" / "file.json")


def test_a_body_may_measure_in_its_turn():
    inner = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        measure(lambda: inner.append(measure(spin(1), samples=1)), samples=2)
    assert {result.status for result in inner} == {"ok"}
