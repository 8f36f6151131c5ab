"""The package in somebody else's process."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
import types
import weakref
from functools import partial

import pytest

import libbench
from libbench._frameworks import jax

pytestmark = pytest.mark.filterwarnings("ignore::libbench.MeasurementWarning")


def test_importing_loads_no_framework_and_no_cuda(python):
    done = python("""
        import sys, libbench
        libbench.measure(int, "cpu", samples=1)
        assert not {"torch", "triton", "cupy", "jax", "numpy", "pytest"} & sys.modules.keys()
        assert "libcu" not in open("/proc/self/maps").read()
    """)
    assert done.returncode == 0, done.stderr


def test_without_a_gpu_the_error_says_so(python):
    done = python("import libbench; libbench.testing.do_bench(print)", CUDA_VISIBLE_DEVICES="")
    assert "MeasurementError" in done.stderr
    assert 'only backend="cpu" works' in done.stderr


def test_ctrl_c_stops_a_long_measurement():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        libbench.measure(int, "cpu", samples=10**9, timeout=600)
    assert libbench.measure(int, "cpu", samples=1).status == "ok"
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("role", ["fn", "reset", "check", "stop_when"])
def test_ctrl_c_interrupts_the_users_own_code(role):
    finished = []

    def interrupted(*_):
        signal.raise_signal(signal.SIGINT)
        finished.append(role)

    with pytest.raises(KeyboardInterrupt):
        libbench.measure(**{"fn": int, "backend": "cpu", role: interrupted})
    assert not finished


def test_ctrl_c_is_not_lost_in_a_c_function_that_then_raises():
    # The division fails on kill's 0, and no Python code runs in between to notice the signal.
    kills = map(ctypes.CDLL(None).kill, [os.getpid()], [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        libbench.measure(partial(list, map(divmod, [1], kills)), "cpu")


def test_the_wait_for_a_busy_thread_to_give_up_the_gil_is_not_timed(python):
    done = python("""
        import sys, threading, libbench

        def keep_busy():
            while not done:
                pass

        def wake_it():  # This holds the GIL until the other thread has asked for it.
            sum(range(5_000_000))

        done = False
        sys.setswitchinterval(0.02)
        threading.Thread(target=keep_busy).start()
        print(libbench.measure(int, "cpu", reset=wake_it, samples=3).time_ns.estimate)
        done = True
    """)
    assert float(done.stdout) < 10e6


def test_threads_take_turns():
    inside, overlaps, results = [], [], []

    def body():
        inside.append(None)
        time.sleep(1e-4)
        overlaps.append(len(inside))
        inside.pop()

    def measure():
        results.append(libbench.measure(body, "cpu", samples=5))

    threads = [threading.Thread(target=measure) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 4
    assert set(overlaps) == {1}


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_paused_and_then_as_it_was(enabled):
    seen = set()
    (gc.enable if enabled else gc.disable)()
    try:
        libbench.measure(lambda: seen.add(gc.isenabled()), "cpu", samples=1)
        assert (seen, gc.isenabled()) == ({False}, enabled)
    finally:
        gc.enable()


def test_cyclic_garbage_is_collected_between_samples():
    class Cycle:
        live = most = made = 0

        def __init__(self):
            self.me = self
            Cycle.live, Cycle.made = Cycle.live + 1, Cycle.made + 1
            Cycle.most = max(Cycle.most, Cycle.live)

        def __del__(self):
            Cycle.live -= 1

    libbench.measure(Cycle, "cpu", samples=1000, timeout=60)
    assert Cycle.made > 20_000
    assert Cycle.most < 5000


def test_a_daemon_thread_that_is_measuring_lets_the_interpreter_exit(python):
    done = python("""
        import threading, libbench
        started = threading.Event()
        def measure():
            while True:
                libbench.measure(started.set, "cpu", samples=10**9, timeout=100)
        for _ in range(2):
            threading.Thread(target=measure, daemon=True).start()
        started.wait()
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_nothing_keeps_the_body_alive_or_needs_the_collector():
    class Body:
        def __call__(self, *_):
            return True

    body = Body()
    alive = weakref.ref(body)
    gc.disable()
    try:
        libbench.measure(body, "cpu", reset=body, check=body, stop_when=body)
        libbench.race({"a": body}, "cpu", reset={"a": body}, samples=1)
        del body
        assert alive() is None
    finally:
        gc.enable()


def test_memory_stays_flat(python):
    done = python("""
        import resource, time, warnings, libbench
        warnings.simplefilter("ignore")
        peaks = []
        for _ in range(2):
            for _ in range(1000):
                libbench.measure(int, "cpu", samples=1, reset=int, timeout=1e-4)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        assert peaks[1] - peaks[0] < 500, peaks
    """)
    assert done.returncode == 0, done.stderr


def test_a_jax_body_is_taken_on_trust_only_if_it_can_reach_nothing_else(monkeypatch):
    class Array:
        pass

    class Jitted:
        def __call__(self, *arguments, **keywords):
            pass

    fake = types.SimpleNamespace(Array=Array, stages=types.SimpleNamespace(Wrapped=Jitted))
    monkeypatch.setitem(sys.modules, "jax", fake)
    f, x, weights, number = Jitted(), Array(), {"w": [Array()]}, 2.0
    for body in [lambda: f(x), lambda: f(f(weights, x)), partial(f, x, w=weights)]:
        assert jax.only_launches(body)
    for body in [
        lambda: f(x, 0.1),
        lambda: f(x, number),
        lambda n=2: f(x, n),
        lambda: f(x).copy_to_host_async(),
        lambda: (print(), f(x)),
        lambda: sys.call_tracing(f, (x,)),
        lambda: x,
        partial(f, x, 2),
        partial(print, x),
    ]:
        assert not jax.only_launches(body)
