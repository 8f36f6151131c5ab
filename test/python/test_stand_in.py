"""The paths that need a GPU, on the scripted machine, where every call takes a microsecond."""

import contextlib
import gc
import json
import random
import statistics
import sys
from types import SimpleNamespace

import pytest

import libbench
from libbench import testing
from libbench._frameworks import streams

OWN = 0x1000


class FakeTorch:
    """The little of PyTorch that the package uses."""

    def __init__(self):
        self.current = 0
        self.multithreading = True
        self.cuda = self.autograd = self
        self.default_generators = [SimpleNamespace(get_offset=int)]

    current_device = int
    host_memory_stats_as_nested_dict = dict

    def get_allocator_backend(self):
        return "native"

    def is_available(self):
        return True

    is_initialized = is_available

    def current_stream(self):
        return SimpleNamespace(cuda_stream=self.current)

    def get_stream_from_external(self, handle):
        return handle

    @contextlib.contextmanager
    def stream(self, handle):
        before, self.current = self.current, handle
        try:
            yield
        finally:
            self.current = before

    @contextlib.contextmanager
    def set_multithreading_enabled(self, enabled):
        self.multithreading = enabled
        try:
            yield
        finally:
            self.multithreading = True


@pytest.fixture
def torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", FakeTorch())
    return sys.modules["torch"]


@pytest.mark.parametrize("backend", ["cold", "hot", "cupti", "graph"])
def test_every_backend_gives_a_result_on_a_device(backend, tmp_path):
    result = libbench.measure(int, backend)
    assert (result.backend, result.device, result.time_ns.estimate) == (backend, 0, 1000)
    assert "Stand-in" in str(result)
    result.save(tmp_path / "file.json")
    assert json.loads((tmp_path / "file.json").read_text())["devices"][0]["name"] == "Stand-in"


@pytest.mark.parametrize("given", [OWN, streams.Stream(OWN)])
def test_a_given_stream_is_current_for_the_body_alone(torch, given):
    seen = set()
    libbench.measure(lambda: seen.add(torch.current), stream=given)
    assert (seen, torch.current) == ({OWN}, 0)
    with pytest.raises(ZeroDivisionError):
        libbench.measure(lambda: 1 / 0, stream=given)
    assert torch.current == 0


@pytest.mark.parametrize("nested", [False, True])
def test_ctrl_c_at_any_line_leaves_the_stream_and_collector_alone(torch, interruptions, nested):
    def measure():
        libbench.measure(int, stream=OWN, reset=int, check=lambda: True, samples=2)

    action = (lambda: libbench.measure(int, "cpu", check=measure, samples=1)) if nested else measure
    files = ("/measure.py", "/state.py", "/streams.py", "/pytorch.py", "contextlib.py")
    for place in interruptions(action, *files):
        assert (torch.current, gc.isenabled()) == (0, True), place


def test_the_current_stream_is_that_of_whichever_framework_has_one(torch, monkeypatch):
    cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=OWN))
    assert streams.current_stream() == 0
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    assert streams.current_stream() == OWN
    torch.current = 2 * OWN
    assert streams.current_stream() == 2 * OWN


def test_the_stream_that_is_captured_is_current_in_every_framework(torch, monkeypatch):
    cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=OWN))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    seen = set()
    libbench.measure(lambda: seen.add(torch.current), "graph")
    assert (seen, torch.current) == ({OWN}, 0)


@pytest.mark.parametrize("backend", ["cold", "cpu"])
def test_only_the_first_call_keeps_backward_passes_on_its_thread(torch, backend):
    seen = []
    libbench.measure(lambda: seen.append(torch.multithreading), backend, samples=2)
    assert (seen[0], set(seen[1:])) == (False, {True})


@pytest.mark.parametrize("timer", [testing.do_bench, testing.do_bench_cudagraph])
def test_the_timers_return_tritons_types_in_milliseconds(timer):
    for mode in ("min", "max", "mean", "median"):
        assert timer(int, rep=5, return_mode=mode) == 0.001
    assert set(timer(int, return_mode="all")) == {0.001}
    assert timer(int, quantiles=(0.5, 0.2, 0.8), return_mode="all") == [0.001] * 3
    assert timer(int, quantiles=[1]) == 0.001
    for bad in ({"return_mode": "mode"}, {"quantiles": [50]}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            timer(int, **bad)


def test_gradients_are_cleared_before_every_call():
    tensor, seen = SimpleNamespace(grad=1), set()

    def backward():
        seen.add(tensor.grad)
        tensor.grad = 1

    testing.do_bench(backward, grad_to_none=[tensor])
    assert seen == {None}


def test_quantiles_interpolate_as_the_standard_library_does():
    generator = random.Random(1)
    for size in range(2, 40):
        values = sorted(generator.random() for _ in range(size))
        expected = [values[0], *statistics.quantiles(values, n=10, method="inclusive"), values[-1]]
        assert [testing._quantile(values, i / 10) for i in range(11)] == pytest.approx(expected)


def test_a_registered_benchmark_runs_on_each_device_under_each_backend(python):
    source = """
        import libbench

        @libbench.benchmark
        def anywhere(s):
            s.metric("device", s.device)
            s.metric("results", len(s.compare({"a": int, "b": int})))

        libbench.main()
    """
    options = ["--backend", "cold,graph", "--devices", "all", "--json", "-"]
    results = json.loads(python(source, *options, STAND_IN_GPUS="2").stdout)["results"]
    assert len(results) == 8
    for result in results:
        assert [m["value"] for m in result["metrics"]] == [result["device"], 4]


def test_counters_under_a_backend_that_has_none_draw_a_warning():
    with pytest.warns(libbench.MeasurementWarning, match="no-counters.*use cupti"):
        libbench.measure(int, counters="default")
