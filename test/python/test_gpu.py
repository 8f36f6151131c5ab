"""PyTorch, Triton, CuPy and JAX on a real GPU."""

import json
import os
import signal
import threading
import time
import warnings
from pathlib import Path

import pytest

import libbench

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("no GPU", allow_module_level=True)

import triton  # noqa: E402
import triton.language as tl  # noqa: E402

# Healthy code must draw no warning.
pytestmark = pytest.mark.filterwarnings("error::libbench.MeasurementWarning")
BACKENDS = ["cold", "hot", "cupti", "graph"]


def us(result):
    return result.time_ns.estimate / 1e3


def assert_agrees_with_the_gpus_timestamps(fn):
    cold, cupti = libbench.measure(fn), libbench.measure(fn, "cupti")
    assert cold.gated
    assert us(cold) == pytest.approx(us(cupti), abs=1, rel=0.05)


@pytest.fixture
def x():
    return torch.ones(1 << 22, device="cuda")


@pytest.fixture
def jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip("jax")


@pytest.fixture
def jax_call(jax):
    a, double = jax.numpy.ones(1 << 22), jax.jit(lambda v: 2 * v)
    return lambda: double(a)


@triton.jit
def add_one(data, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK != 2)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(data + at, tl.load(data + at, at < n) + 1, at < n)


def launch(kernel, data):
    kernel[lambda meta: (triton.cdiv(data.numel(), meta["BLOCK"]),)](data, data.numel())


CONFIGS = [triton.Config({"BLOCK": block}) for block in (2, 16, 1024)]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_call_that_allocates(x, backend):
    result = libbench.measure(lambda: (x * 2 + 1).sum(), backend)
    assert 5 < us(result) < 500
    assert (result.operation_count is not None) == (backend in ("cupti", "graph"))
    traced = libbench.measure(lambda: (x * 2 + 1).sum(), backend, timeline=True)
    assert traced.operation_count >= 3
    assert (traced.breakdown is not None) == (backend in ("cupti", "graph"))
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


def test_pytorch_on_its_default_stream_and_on_another(x):
    assert_agrees_with_the_gpus_timestamps(x.neg)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_agrees_with_the_gpus_timestamps(x.neg)
    assert libbench.measure(x.neg, stream=torch.cuda.Stream()).gated


@pytest.mark.parametrize("backend", ["cold", "graph"])
def test_a_backward_pass(x, backend):
    x.requires_grad_()
    forward = libbench.measure(lambda: x.sin().sum(), backend)
    both = libbench.measure(lambda: torch.autograd.grad(x.sin().sum(), x), backend)
    assert us(both) > 1.3 * us(forward)


def test_a_call_that_waits_is_warned_of_and_cannot_be_captured(x):
    with pytest.warns(libbench.MeasurementWarning) as caught:
        libbench.measure(lambda: x.sum().item(), timeout=0.05)
    assert str(caught[0].message).startswith("host-sync")
    declared = libbench.measure(lambda: x.sum().item(), waits=True, samples=50)
    assert 0 < declared.busy_ns.estimate < declared.time_ns.estimate
    with pytest.raises(libbench.MeasurementError, match="cannot be captured"):
        libbench.measure(lambda: x.sum().item(), "graph")


def test_the_cpu_backend_waits_for_the_gpu():
    warnings.filterwarnings("ignore", "imprecise|unsteady")  # The time-out is short.

    def spin():
        torch.cuda._sleep(2_000_000)

    assert us(libbench.measure(spin, "cpu", timeout=0.05)) > 0.9 * us(libbench.measure(spin))


def test_cupy():
    cupy = pytest.importorskip("cupy")
    a = cupy.ones(1 << 22, cupy.float32)
    assert_agrees_with_the_gpus_timestamps(lambda: a + a)
    assert us(libbench.measure(lambda: a + a, "graph")) > 2


def test_cupy_is_captured_on_its_own_stream_beside_pytorch(x):
    cupy = pytest.importorskip("cupy")
    a = cupy.asarray(x)
    with cupy.cuda.Stream(non_blocking=True):
        assert us(libbench.measure(lambda: a + a, "graph")) > 2
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


def test_jax(jax_call):
    assert_agrees_with_the_gpus_timestamps(jax_call)


def test_jax_is_traced_only_until_its_kind_is_known(jax):
    warnings.filterwarnings("ignore", "copy-hand-over|imprecise")
    a, negate, scale = jax.numpy.ones(1 << 18), jax.jit(jax.numpy.negative), jax.jit(jax.lax.mul)
    known = [libbench.measure(lambda: negate(a)) for _ in range(4)][1:]
    assert None in [result.operation_count for result in known]
    truth = us(libbench.measure(lambda: negate(a), "cupti"))
    assert [us(result) for result in known] == pytest.approx([truth] * 3, abs=0.3)
    assert libbench.measure(lambda: scale(a, 0.1)).operation_count is not None


def test_a_short_jax_call_is_batched_within_what_jax_will_queue(jax):
    a, negate = jax.numpy.ones(64), jax.jit(jax.numpy.negative)
    result = libbench.measure(lambda: negate(a), "hot")
    assert result.gated
    assert 1 < result.batch <= 32
    assert us(result) < 10


def test_jax_takes_a_number_as_an_argument(jax):
    warnings.filterwarnings("ignore", "copy-hand-over|imprecise")
    a, scale = jax.numpy.ones(1 << 22), jax.jit(lambda v, factor: factor * v)
    factor = jax.numpy.asarray(0.1)
    alone = us(libbench.measure(lambda: scale(a, factor)))
    assert alone < us(libbench.measure(lambda: scale(a, 0.1))) < alone + 15


def test_jax_is_seen_to_wait_and_is_then_not_captured(jax_call):
    warnings.filterwarnings("ignore", "imprecise|unsteady")  # JAX wakes the caller from a thread.

    def wait():
        jax_call().block_until_ready()

    with pytest.warns(libbench.MeasurementWarning) as caught:
        libbench.measure(wait)
    assert str(caught[0].message).startswith("host-sync")
    busy_us = libbench.measure(wait, waits=True).busy_ns.estimate / 1e3
    assert busy_us == pytest.approx(us(libbench.measure(jax_call)), abs=2, rel=0.1)
    with pytest.raises(libbench.MeasurementError, match="waits for the GPU"):
        libbench.measure(wait, "graph")


def test_tritons_tuner_takes_our_timer(x):
    kernel = triton.autotune(CONFIGS, ["n"], do_bench=libbench.testing.do_bench)(add_one)
    launch(kernel, x)
    assert kernel.best_config.kwargs == {"BLOCK": 1024}


@pytest.mark.parametrize("graph", [False, True])
def test_our_tuner_restores_its_input(x, graph):
    tune = libbench.triton.autotune(CONFIGS, ["n"], restore_value=["data"], use_cuda_graph=graph)
    kernel = tune(add_one)
    launch(kernel, x)
    assert kernel.best_config.kwargs == {"BLOCK": 1024}
    assert bool((x == 2).all())


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_first_call_may_tune_itself_with_our_tuner(x, backend, traced):
    kernel = libbench.triton.autotune(CONFIGS, ["n"])(add_one)
    untuned = libbench.measure(lambda: launch(kernel, x), backend, timeline=traced)
    tuned = libbench.measure(lambda: launch(kernel, x), backend)
    assert untuned.operation_count == (1 if traced or backend in ("cupti", "graph") else None)
    assert us(untuned) == pytest.approx(us(tuned), abs=1, rel=0.05)


def test_a_reset_may_tune_itself_with_our_tuner(x):
    kernel = libbench.triton.autotune(CONFIGS, ["n"])(add_one)
    result = libbench.measure(x.neg, reset=lambda: launch(kernel, x), timeline=True)
    assert result.operation_count == 1


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_backward_pass_may_tune_itself_with_our_tuner(x, backend):
    kernel = libbench.triton.autotune(CONFIGS, ["n"])(add_one)
    scratch = torch.zeros_like(x)
    x.requires_grad_().register_hook(lambda _: launch(kernel, scratch))

    def step():
        torch.autograd.grad(x.sin().sum(), x)

    untuned = libbench.measure(step, backend)
    assert kernel.best_config.kwargs == {"BLOCK": 1024}
    assert us(untuned) == pytest.approx(us(libbench.measure(step, backend)), abs=1, rel=0.05)


def test_inductor_takes_our_timer(x):
    from torch._inductor.runtime.benchmarking import benchmarker

    benchmarker.benchmark_gpu = lambda fn, *_, **__: libbench.testing.do_bench(fn)
    try:
        found_ms = benchmarker.benchmark(torch.neg, (x,), {})
    finally:
        del benchmarker.benchmark_gpu
    assert 1e3 * found_ms == pytest.approx(us(libbench.measure(x.neg)), abs=1)


def test_ctrl_c_stops_a_graphs_replays_and_leaves_the_gate_open(x):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        libbench.measure(x.neg, "graph", samples=10**9, timeout=10)
    assert time.monotonic() - started < 5
    assert torch.cuda.current_stream().query()
    assert libbench.measure(x.neg).gated


@pytest.mark.filterwarnings("ignore::libbench.MeasurementWarning")
def test_ctrl_c_around_a_capture_leaves_pytorch_as_it_was(x, interruptions):
    def measure():
        return libbench.measure(x.neg, "graph", samples=2)

    for place in interruptions(measure, "_frameworks/streams.py", "_frameworks/pytorch.py"):
        assert torch.cuda.current_stream() == torch.cuda.default_stream(), place
        assert measure().gated, place


def test_other_threads_run_while_the_gpu_works():
    ticks, stop = [], threading.Event()

    def tick():
        while not stop.wait(0.001):
            ticks.append(time.perf_counter())

    thread = threading.Thread(target=tick)
    thread.start()
    try:
        result = libbench.measure(lambda: torch.cuda._sleep(50_000_000), samples=2)
    finally:
        stop.set()
        thread.join()
    assert len(ticks) > 4 * (result.sample_count + 2)


@pytest.mark.parametrize("backend", ["cold", "graph"])
def test_device_memory_stays_flat(x, backend):
    def free_after(measurements):
        for _ in range(measurements):
            libbench.measure(lambda: x * 2 + 1, backend, samples=2)
        return torch.cuda.mem_get_info()[0]

    assert free_after(3) - free_after(20) < 4 << 20


def test_the_graph_pool_goes_back_at_once():
    torch.cuda.empty_cache()
    before = torch.cuda.memory_reserved()
    libbench.measure(lambda: torch.zeros(1 << 30, dtype=torch.uint8, device="cuda"), "graph")
    assert torch.cuda.memory_reserved() <= before


def test_a_matrix_product_is_captured_on_a_stream_that_it_has_never_run_on():
    a = torch.ones(1024, 1024, device="cuda")
    hot, graph = (libbench.measure(lambda: a @ a, backend) for backend in ("hot", "graph"))
    assert us(graph) == pytest.approx(us(hot), rel=0.1)


@pytest.mark.parametrize("backend", ["cold", "hot", "graph"])
def test_a_body_that_replays_its_own_graph(x, backend):
    warnings.filterwarnings("ignore", "own-graph")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        x.neg_()
    alone = us(libbench.measure(x.neg_, "cold" if backend == "cold" else "hot"))
    assert us(libbench.measure(graph.replay, backend)) == pytest.approx(alone, abs=4)
    graph.replay()
    torch.cuda.synchronize()


@pytest.mark.parametrize("backend", ["cold", "hot"])
def test_work_on_side_streams_is_timed(backend):
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]

    def spin(cycles=200_000, stream=None):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(cycles)

    alone = us(libbench.measure(spin, backend))
    elsewhere = libbench.measure(lambda: spin(stream=streams[0]), backend)
    assert us(elsewhere) == pytest.approx(alone, abs=1)
    with pytest.warns(libbench.MeasurementWarning, match="stray-work"):
        both = libbench.measure(lambda: (spin(stream=streams[0]), spin(1000, streams[1])), backend)
    assert us(both) == pytest.approx(alone, abs=4)


def test_the_process_ends_well_after_a_capture_of_the_users_has_failed(python):
    done = python("""
        import contextlib, libbench, torch

        x = torch.ones(1 << 20, device="cuda")
        libbench.measure(x.neg, "graph")
        with contextlib.suppress(RuntimeError), torch.cuda.graph(torch.cuda.CUDAGraph()):
            torch.cuda.synchronize()
        libbench.measure(x.neg, "graph")
    """)
    assert done.returncode == 0, done.stderr


def test_the_example_script_runs_under_every_backend(python):
    source = (Path(__file__).parents[2] / "bench/examples/scale.py").read_text()
    done = python(source, "--backend", "all", "--json", "-")
    assert [r["status"] for r in json.loads(done.stdout)["results"]] == ["ok"] * 16, done.stdout


def test_the_pytest_fixture_times_a_call_under_the_chosen_backend(python, tmp_path):
    source = """
        import sys, pytest, torch

        def test_softmax(bench):
            x = torch.randn(4096, 4096, device="cuda")
            y = bench(torch.softmax, x, dim=1)
            assert y.sum().item() == pytest.approx(4096, rel=1e-3)

        if __name__ == "__main__":
            sys.exit(pytest.main([__file__, "-p", "libbench.pytest_plugin", *sys.argv[1:]]))
    """
    done = python(source, "--libbench-backend", "graph", "--libbench-json", "out.json")
    assert done.returncode == 0, done.stdout
    (result,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert result["id"] == "script.py::test_softmax/graph"
    assert result["status"] == "ok"
    # This process has a context on the GPU too, so the script is right to say that it is shared.
    assert {warning["code"] for warning in result["warnings"]} <= {"gpu-shared"}


# This is last, because the profiler may keep CUPTI for the rest of the process.
def test_pytorchs_profiler_works_after_us_and_around_us(x, jax_call):
    def profiled(action):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            x.abs()
            action()
            x.sqrt()
            torch.cuda.synchronize()
        names = " ".join(event.name for event in profile.events()).lower()
        assert all(kernel in names for kernel in ("abs", "neg_kernel", "sqrt"))

    before, jax_before = libbench.measure(x.neg, "cupti"), libbench.measure(jax_call)
    profiled(x.neg)
    profiled(lambda: libbench.measure(x.neg))
    for backend in ("graph", "hot", "cold"):
        after = libbench.measure(x.neg, backend)
    assert us(after) == pytest.approx(us(before), abs=1, rel=0.05)
    profiled(x.neg)

    # Finding JAX's stream takes a trace, and without one it gets no time.
    try:
        assert us(libbench.measure(jax_call)) == pytest.approx(us(jax_before), abs=1)
    except libbench.MeasurementError as error:
        assert "host functions" in str(error)
