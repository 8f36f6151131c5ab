"""Real ranks, over gloo and Open MPI, on CPU bodies. RANKS_DEVICE=cuda runs those for a GPU."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import libbench

SCENARIOS = Path(__file__).with_name("rank_scenarios.py")
ON_GPU = os.environ.get("RANKS_DEVICE") == "cuda"
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
on_cpu = pytest.mark.skipif(ON_GPU, reason="it needs no GPU")
on_gpu = pytest.mark.skipif(
    not (ON_GPU and find_spec("torch") and __import__("torch").cuda.is_available()),
    reason="there is no GPU",
)


@pytest.fixture
def launch(tmp_path):
    """Returns what each rank found, by its rank, and all that they printed."""

    def launch(over, *arguments, ranks=2, **environment):
        command = [sys.executable, "-B", SCENARIOS, *map(str, arguments)]
        environment = os.environ | environment | {"RANKS_OVER": over, "GLOO_SOCKET_IFNAME": "lo"}
        if over == "mpi":
            if not (find_spec("mpi4py") and shutil.which("mpiexec")):
                pytest.skip("it needs mpi4py")
            starts = [(["mpiexec", "-n", str(ranks), *command], OPEN_MPI)]
        else:
            if not find_spec("torch"):
                pytest.skip("it needs PyTorch")
            place = {"WORLD_SIZE": str(ranks), "RANKS_STORE": str(tmp_path / "store")}
            starts = [(command, place | {"RANK": str(rank)}) for rank in range(ranks)]
        with (tmp_path / "log").open("a") as log:
            processes = [
                subprocess.Popen(words, cwd=tmp_path, env=environment | own, stdout=log, stderr=log)
                for words, own in starts
            ]
        try:
            for process in processes:
                process.wait(90)
        finally:
            for process in processes:
                process.kill()
        print(printed := (tmp_path / "log").read_text())
        return dict(json.loads(path.read_text()) for path in tmp_path.glob("found_*")), printed

    return launch


def alike(found, ranks=2):
    assert [found.get(rank) for rank in range(ranks)] == [found[0]] * ranks
    return found[0]


def check_healthy(found, ranks):
    found = alike(found, ranks)
    assert (found["best"], found["afterwards"]) == ("quick", ranks)
    assert found["result"]["ranks"]["count"] == len(found["result"]["ranks"]["time_ns"]) == ranks


@on_cpu
@pytest.mark.parametrize("over", ["gloo", "mpi"])
def test_ranks_make_the_same_calls_and_get_the_same_results(launch, over):
    check_healthy(launch(over, "healthy", ranks=3)[0], 3)


@on_cpu
@pytest.mark.parametrize("over", ["gloo", "mpi"])
def test_the_time_is_the_slowest_ranks(launch, over):
    result = alike(launch(over, "uneven")[0])
    first, second = result["ranks"]["time_ns"]
    assert 2e6 < first < second
    assert result["time_ns"]["min"] > 22e6 < second


@on_cpu
def test_a_body_without_a_collective_is_measured_on_one_rank(launch):
    assert alike(launch("gloo", "alone")[0]) == {"ranks": None, "afterwards": 2}


@on_cpu
def test_only_the_ranks_of_the_collective_take_part(launch):
    found, _ = launch("gloo", "subgroup", ranks=3)
    assert [found[rank] for rank in range(3)] == [
        {"count": n, "afterwards": 3} for n in (None, 2, 2)
    ]


@on_cpu
def test_a_collective_that_python_never_sees_is_noticed(launch):
    assert alike(launch("gloo", "ddp")[0]) == {"count": 2, "afterwards": 2}


@on_cpu
@pytest.mark.parametrize("over", ["gloo", "mpi"])
def test_a_failure_reaches_every_rank_and_leaves_the_group_usable(launch, over):
    found, _ = launch(over, "orderly_failures")
    assert found[1].pop("raised") == "ValueError: planted"
    assert "rank 1: ValueError: planted" in found[0].pop("raised")
    assert (alike(found)["best"], found[0]["afterwards"]) == ("slow", 2)
    assert "the ranks must measure the same" in found[0]["unlike"]


@on_cpu
def test_a_first_call_that_fails_after_its_collective_is_noticed(launch):
    found, _ = launch("gloo", "first_call_fails")
    assert ["ValueError: planted" in found[rank].pop("raised") for rank in (0, 1)] == [True] * 2
    assert alike(found) == {"best": "good", "afterwards": 2}


@on_cpu
@pytest.mark.parametrize(("body", "says"), [("unawaited", "planted"), ("late", "pass group=")])
def test_a_group_that_may_be_out_of_step_gives_no_wrong_sum(launch, body, says):
    found, _ = launch("gloo", "out_of_step", body)
    for ended, next_sum in found[0], found[1]:
        assert says in ended
        assert next_sum.startswith(("RuntimeError", "Dist"))


@on_cpu
@pytest.mark.parametrize("failing", [0, 1])
def test_ranks_that_are_left_in_a_collective_are_freed(launch, failing):
    found, _ = launch("gloo", "stuck", failing, ranks=3)
    assert found.pop(failing) == "ValueError: planted"
    assert [f"rank {failing}: ValueError: planted" in end for end in found.values()] == [True] * 2


@on_cpu
def test_mpi_ranks_that_are_left_in_a_collective_are_ended(launch):
    found, printed = launch("mpi", "stuck", 1)
    assert not found
    assert "libbench: rank 1: ValueError: planted" in printed


@on_cpu
@pytest.mark.parametrize("lost", [0, 2])
def test_a_lost_rank_is_named(launch, lost):
    found, _ = launch("gloo", "killed", lost, ranks=3)
    assert [f"rank {lost} was lost" in end for end in found.values()] == [True] * 2


@on_cpu
def test_a_tuner_chooses_what_is_best_for_the_slowest_rank(launch):
    if not find_spec("triton"):
        pytest.skip("it needs Triton")
    found = alike(launch("gloo", "tuner")[0])
    assert (found["best"], found["afterwards"]) == ([0.03, 0.03], 2)


@on_cpu
def test_the_pytest_fixture_is_in_step_by_default(launch):
    found = alike(launch("gloo", "fixture", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")[0])
    assert (found["status"], found["afterwards"]) == (0, 2)


@on_cpu
def test_do_bench_is_in_step_by_default(launch):
    stand_in = Path(libbench.__file__).parents[1] / "stand-in"
    if not stand_in.is_dir():
        pytest.skip("it needs the stand-in machine")
    found = alike(launch("gloo", "timers", PYTHONPATH=str(stand_in))[0])
    assert (found["ms"], found["afterwards"]) == (0.001, 2)


@on_cpu
@pytest.mark.parametrize("over", ["gloo", "mpi"])
def test_one_rank_reports_for_a_program(launch, over, tmp_path):
    _, printed = launch(over, "program")
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [(r["status"], r["ranks"]["count"]) for r in results] == [("ok", 2)] * 2
    assert printed.count("95% CI") == 1


@on_cpu
def test_a_group_must_be_one():
    with pytest.raises(TypeError, match="group must be a torch.distributed group"):
        libbench.measure(print, "cpu", group=2)


@on_gpu
@pytest.mark.parametrize(("over", "ranks"), [("gloo", 2), ("nccl", 1)])
def test_every_backend_keeps_ranks_in_step(launch, over, ranks):
    for result in alike(launch(over, "gpu_backends", ranks=ranks)[0], ranks)["results"]:
        assert result["gated"]
        assert result["time_ns"]["estimate"] >= 0.9 * max(result["ranks"]["time_ns"])
        assert result["ranks"]["count"] == ranks


@on_gpu
def test_ranks_that_share_a_gpu_notice_their_collective(launch):
    check_healthy(launch("gloo", "healthy")[0], 2)
