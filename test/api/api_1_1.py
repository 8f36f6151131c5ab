"""Uses the Python package as release 1.1 has it. It must go on passing as it is: add a file for a
later release, and never edit this one to suit a change."""

import json
import tempfile
import warnings
from pathlib import Path

import libbench
import libbench.testing

warnings.simplefilter("ignore", libbench.MeasurementWarning)


def quick():
    return sum(range(10))


def slow():
    return sum(range(10_000))


def measure_in_process(folder):
    r = libbench.measure(
        quick,
        "cpu",
        stream=None,
        reset=lambda: None,
        check=lambda: True,
        name="quick",
        items=10,
        bytes_read=80,
        bytes_written=8,
        flops=10,
        arithmetic="fp64",
        waits=False,
        precision=1,
        precision_floor=50,
        min_samples=3,
        timeout=10,
        warm_up=0.001,
        flush="clean",
        keep_persisting_l2=False,
        recheck=True,
        explain=False,
        peaks={"memory": 3e12},
        stop_when=lambda p: len(p.samples_ns) >= 5 and p.estimate_ns > 0,
    )
    assert r.time_ns.estimate == r.to_dict()["time_ns"]["estimate"] > 0
    assert (r.status, r.stop, r.work.items, r.limit, r.busy_ns) == ("ok", "rule", 10, None, None)
    r.save(folder / "one.json")

    both = libbench.compare({"slow": slow, "quick": quick}, "cpu", samples=5)
    speedup = both["quick"].speedup
    assert speedup and speedup.estimate > 1
    raced = libbench.race({1: slow, 2: quick}, "cpu", timeout=0.1)
    assert (raced.best, raced.tied) == (2, [])
    libbench.save(folder / "all.json", [r, *both.values(), *raced.values()])
    assert len(json.loads((folder / "all.json").read_bytes())["results"]) == 5

    try:
        libbench.measure(quick, "cpu", check=lambda: False)
    except libbench.MeasurementError as error:
        assert error.result.cause == "check"
    else:
        raise AssertionError("a failed check gave a time")
    assert callable(libbench.testing.do_bench) and callable(libbench.testing.do_bench_cudagraph)


@libbench.benchmark(axes={"n": [1, 2], "m": [3, 4]}, zip=["n", "m"], name="host", cpu=True)
def registered(s: libbench.State, n, m):
    if n == 2:
        return s.skip("not this one")
    (result,) = s.measure(quick, items=m)
    s.metric("samples", result.sample_count, "")


with tempfile.TemporaryDirectory() as scratch:
    measure_in_process(Path(scratch))
libbench.main()
