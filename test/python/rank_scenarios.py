"""What each rank of test_ranks.py runs. It leaves the scenario's findings in a file."""

import json
import os
import signal
import sys
import time
import warnings
from pathlib import Path

import libbench

DEVICE = os.environ.get("RANKS_DEVICE", "cpu")
BACKEND = "cpu" if DEVICE == "cpu" else "cold"
QUICK = {"timeout": 0.2}

if os.environ["RANKS_OVER"] == "mpi":
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    rank, size, given = world.rank, world.size, {"group": world}

    def total(value, group=world):
        return group.allreduce(value)
else:
    import torch
    import torch.distributed as dist

    rank, size, given = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), {}
    store = f"file://{os.environ['RANKS_STORE']}"
    dist.init_process_group(os.environ["RANKS_OVER"], store, rank=rank, world_size=size)
    world = dist.group.WORLD

    def total(value, group=None):
        tensor = torch.tensor([value], device=DEVICE)
        dist.all_reduce(tensor, group=group)
        return tensor.item()


class Body:
    """Counts its calls, and notices a collective that meets another call's."""

    def __init__(self, seconds=0.0, fault=lambda calls: None, group=world):
        self.calls, self.seconds, self.fault, self.group = 0, seconds, fault, group

    def __call__(self):
        self.calls += 1
        self.fault(self.calls)
        time.sleep(self.seconds)
        members = size if self.group is world else self.group.size()
        assert total(self.calls, self.group) == members * self.calls


def outcome(measure):
    try:
        return measure()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def planted(on, at):
    def fault(calls):
        if rank == on and calls == at:
            raise ValueError("planted")

    return fault


def healthy():
    body, slow = Body(), Body(0.1 * (rank == 1))
    result = libbench.measure(body, BACKEND, reset=lambda: total(0), **QUICK, **given)
    variants = {"local": lambda: time.sleep(0.1), "slow": slow, "quick": (quick := Body())}
    if DEVICE == "cuda":
        del variants["local"]
    race = libbench.race(variants, BACKEND, **QUICK, **given)
    compared = libbench.compare({"a": Body(), "b": Body()}, BACKEND, **QUICK, **given)
    return {
        "calls": [body.calls, slow.calls, quick.calls],
        "result": result.to_dict(),
        "best": race.best,
        "speedup": compared["b"].speedup.estimate,
        "afterwards": total(1),
    }


def uneven():
    """No collective evens these times out."""
    result = libbench.measure(
        lambda: time.sleep(0.002 + 0.02 * rank), "cpu", samples=5, group=world
    )
    return result.to_dict()


def alone():
    """The other ranks have gone on to the program's next collective."""
    result = libbench.measure(lambda: None, "cpu", **QUICK) if rank == 1 else None
    return {"ranks": result and result.ranks, "afterwards": total(1)}


def subgroup():
    pair = dist.new_group([1, 2])
    result = libbench.measure(Body(group=pair), "cpu", **QUICK) if rank else None
    return {"count": result and result.ranks.count, "afterwards": total(1)}


def ddp():
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8))
    result = libbench.measure(lambda: model(torch.ones(8)).sum().backward(), "cpu", **QUICK)
    return {"count": result.ranks.count, "afterwards": total(1)}


def orderly_failures():
    def raises_after():
        body()
        planted(1, 4)(body.calls)

    body, wrong = Body(), {"quick": lambda: rank != 1}
    variants = {"slow": Body(0.05), "quick": Body(), "broken": lambda: 1 / 0}
    return {
        "raised": outcome(lambda: libbench.measure(raises_after, "cpu", **given)),
        "best": libbench.race(variants, "cpu", check=wrong, **QUICK, **given).best,
        "unlike": outcome(lambda: libbench.compare({"a": Body(), rank: Body()}, "cpu", **given)),
        "afterwards": total(1),
    }


def first_call_fails():
    def on_one_rank():
        total(1)
        planted(1, 1)(1)

    def on_all_ranks():
        raise ValueError(total(1))

    return {
        "raised": outcome(lambda: libbench.measure(on_one_rank, "cpu")),
        "best": libbench.race({"broken": on_all_ranks, "good": Body()}, "cpu", **QUICK).best,
        "afterwards": total(1),
    }


def out_of_step():
    """No rank is left waiting, but the program's next collective would meet one of the body's."""
    calls = iter(range(1, 10**6))

    def unawaited():
        planted(1, 4)(next(calls))
        dist.all_reduce(torch.ones(1, dtype=torch.int64), async_op=True)

    def late():
        if next(calls) == 3:
            total(1)

    body = late if sys.argv[2] == "late" else unawaited
    ended = outcome(lambda: libbench.measure(body, "cpu", **QUICK))
    return [ended, outcome(lambda: total(1000))]


def stuck():
    body = Body(fault=planted(int(sys.argv[2]), 4))
    return outcome(lambda: libbench.measure(body, BACKEND, **given))


def killed():
    def fault(calls):
        if rank == int(sys.argv[2]) and calls == 4:
            os.kill(os.getpid(), signal.SIGKILL)

    return outcome(lambda: libbench.measure(Body(fault=fault), BACKEND, **given))


def gpu_backends():
    """One rank's kernel is longer, and a graph's replays must be as many on all ranks too."""
    x, count = torch.ones(1 << (20 + 6 * rank), device="cuda"), torch.zeros(1, device="cuda")

    def body():
        count.add_(1)
        x.neg_()
        if dist.get_backend() == "nccl":
            dist.all_reduce(x)

    backends = "cold", "hot", "cupti", "graph"
    results = [libbench.measure(body, backend, group=world, **QUICK) for backend in backends]
    return {"results": [result.to_dict() for result in results], "calls": count.item()}


def timers():
    """These run on the stand-in machine."""
    body = Body()
    return {"ms": libbench.testing.do_bench(body), "calls": body.calls, "afterwards": total(1)}


def tuner():
    """Each rank alone would choose another configuration."""
    import triton
    from test_triton import Kernel

    body = Body()

    def kernel(n, PAUSES):
        body()
        time.sleep(PAUSES[rank])

    configs = [triton.Config({"PAUSES": p}) for p in [(0, 0.15), (0.15, 0), (0.03, 0.03)]]
    tuned = libbench.triton.autotune(configs, ["n"], backend="cpu", **QUICK)(Kernel(kernel))
    tuned[1,](1)
    return {"best": tuned.best_config.kwargs["PAUSES"], "calls": body.calls, "afterwards": total(1)}


def fixture():
    import pytest

    found = {}

    class Found:
        @pytest.fixture
        def collective(self):
            body = Body()
            yield body
            found["calls"] = body.calls

    with open(name := f"test_rank_{rank}.py", "w") as test:
        test.write(
            "def test(bench, collective):\n"
            "    assert bench.measure(collective, backend='cpu', timeout=0.2).ranks.count == 2\n"
        )
    options = ["-q", "-p", "libbench.pytest_plugin", "-p", "no:cacheprovider"]
    return {
        "status": int(pytest.main([*options, name], [Found()])),
        **found,
        "afterwards": total(1),
    }


def program():
    @libbench.benchmark(cpu=True, axes={"n": [1, 2]})
    def reduce(state, n):
        state.measure(Body())

    libbench.main(["--json", "out.json", "--timeout", "0.1"], **given)


if __name__ == "__main__":
    warnings.simplefilter("ignore", libbench.MeasurementWarning)
    Path(f"found_{rank}").write_text(json.dumps([rank, globals()[sys.argv[1]]()]))
    if os.environ["RANKS_OVER"] != "mpi":
        os._exit(0)  # A group that has been aborted cannot be shut down in order.
