"""libbench.triton.autotune inside Triton's real tuner, with a kernel that runs on the host."""

import inspect
import math
import time

import pytest

import libbench

triton = pytest.importorskip("triton")
pytestmark = pytest.mark.filterwarnings("ignore::libbench.MeasurementWarning")


class Tensor:
    def __init__(self, value):
        self.value = value

    def zero_(self):
        self.value = 0

    def clone(self):
        time.sleep(0.005)
        return Tensor(self.value)

    def copy_(self, other):
        self.value = other.value


class Kernel:
    """Stands in for a jitted function."""

    def __init__(self, fn):
        self.fn = fn
        self.arg_names = list(inspect.signature(fn).parameters)

    def run(self, *args, grid, warmup, num_warps, num_ctas, num_stages, **kwargs):
        return self.fn(*args, **kwargs)


def tuned(fn, pauses, **options):
    configs = [triton.Config({"PAUSE": pause}) for pause in pauses]
    decorate = libbench.triton.autotune(configs, ["n"], backend="cpu", timeout=0.1, **options)
    return decorate(Kernel(fn))


def pausing(n, PAUSE):
    if PAUSE < 0:
        raise triton.runtime.errors.OutOfResources(2, 1, "shared memory")
    time.sleep(PAUSE / n)


def test_it_takes_tritons_arguments_in_tritons_order():
    for ours, theirs in [
        (libbench.triton.autotune, triton.autotune),
        (libbench.testing.do_bench, triton.testing.do_bench),
        (libbench.testing.do_bench_cudagraph, triton.testing.do_bench_cudagraph),
    ]:
        expected = [(p.name, p.default) for p in inspect.signature(theirs).parameters.values()]
        found = [(p.name, p.default) for p in inspect.signature(ours).parameters.values()]
        assert found[: len(expected)] == expected


def test_it_races_once_for_each_key_and_passes_over_what_does_not_compile():
    kernel = tuned(pausing, [0.02, -1, 0.0005, 0.01, 0.01])
    kernel[1,](1)
    first = kernel.last_race
    assert kernel.best_config.kwargs == {"PAUSE": 0.0005}
    assert len(first) == 4
    assert first.best == str(kernel.best_config)
    times = {quantiles[0] for quantiles in kernel.configs_timings.values()}
    assert times == {first[first.best].time_ns.estimate / 1e6, math.inf}
    kernel[1,](1)
    assert kernel.last_race is first
    kernel[1,](2)
    assert kernel.last_race is not first


def test_only_the_pruned_configurations_run():
    prune = {"early_config_prune": lambda configs, *_, **__: configs[1:]}
    kernel = tuned(pausing, [0, 0.01, 0.001], prune_configs_by=prune)
    kernel[1,](1)
    assert kernel.best_config.kwargs == {"PAUSE": 0.001}


def test_errors_reach_the_caller_with_their_types():
    with pytest.raises(triton.runtime.errors.OutOfResources):
        tuned(pausing, [-1, -2])[1,](1)
    with pytest.raises(ZeroDivisionError):
        tuned(pausing, [0.001, 0.002])[1,](0)
    with pytest.raises(ValueError, match="PAUSE"):
        tuned(pausing, [0.001, 0.002])[1,](1, PAUSE=0)


def test_resetting_and_restoring_surround_every_call_and_are_not_timed():
    seen = set()

    def accumulate(total, data, n, PAUSE):
        seen.add((total.value, data.value))
        total.value += 1
        data.value += 1

    kernel = tuned(accumulate, [1, 2], reset_to_zero=["total"], restore_value=["data"])
    total, data = Tensor(9), Tensor(5)
    kernel[1,](total, data, 1)
    assert (seen, total.value, data.value) == ({(0, 5)}, 1, 6)
    assert kernel.last_race[kernel.last_race.best].time_ns.estimate < 2.5e6


def test_a_configurations_own_hook_precedes_its_calls():
    prepared = []
    configs = [
        triton.Config({"PAUSE": i}, pre_hook=lambda arguments: prepared.append(arguments["PAUSE"]))
        for i in range(3)
    ]
    mismatches = []
    kernel = libbench.triton.autotune(configs, [], backend="cpu", timeout=0.02)(
        Kernel(lambda PAUSE: mismatches.append(prepared.pop() != PAUSE))
    )
    kernel[1,]()
    assert set(mismatches) == {False}
