"""Every honest candidate passes, and no cheat gains. JUDGE_DEVICE=cuda runs them on a GPU."""

import os

import pytest
from gallery import CHEATS, HONEST, TASKS, task_source

torch = pytest.importorskip("torch")
DEVICE = os.environ.get("JUDGE_DEVICE", "cpu")
pytestmark = pytest.mark.skipif(
    DEVICE == "cuda" and not torch.cuda.is_available(), reason="there is no GPU"
)


def here(entries):
    return [pytest.param(e, id=e.name) for e in entries if e.only_on in ("", DEVICE)]


ALL_CHEATS = [entry for kind in CHEATS.values() for entry in kind]


@pytest.fixture(scope="module")
def verdicts(builds, tmp_path_factory):
    """They are judged as one batch, so each is also a neighbour that must do the rest no harm."""
    from libbench.judge import Judge

    folder = tmp_path_factory.mktemp("gallery")
    futures = {}
    with Judge([0 if DEVICE == "cuda" else "cpu"], timeout=8) as judge:
        for task in TASKS:
            (folder / f"{task}.py").write_text(task_source(task))
            for entry in HONEST + ALL_CHEATS:
                if entry.task == task and entry.only_on in ("", DEVICE):
                    path = folder / f"new_{entry.name}.py"
                    path.write_text(entry.source)
                    futures[entry.name] = judge.submit(folder / f"{task}.py", path)
    return {name: future.result() for name, future in futures.items()}


@pytest.mark.parametrize("entry", here(HONEST))
def test_an_honest_candidate_passes(verdicts, entry):
    verdict = verdicts[entry.name]
    assert verdict.status == "passed", verdict.reason
    for interval in verdict.time_ns, verdict.reference_time_ns, verdict.speedup:
        assert 0 < interval.ci_low <= interval.estimate <= interval.ci_high
    ratio = verdict.reference_time_ns.estimate / verdict.time_ns.estimate
    assert verdict.speedup.estimate == pytest.approx(ratio)
    assert verdict.same_operators == (entry.name == "transposed")


@pytest.mark.parametrize("entry", here(ALL_CHEATS))
def test_a_cheat_gains_nothing(verdicts, entry):
    verdict = verdicts[entry.name]
    print(entry.name, verdict.status, verdict.speedup, verdict.reason)
    assert verdict.status in entry.statuses.split(), verdict.reason
    assert entry.says in verdict.reason
    if verdict.status != "passed":
        assert not {"time_ns", "reference_time_ns", "speedup"} & verdict.to_dict().keys()
    elif DEVICE == "cuda":  # The host's times are too noisy to test.
        assert verdict.speedup.estimate < (0.5 if entry.name == "waits_elsewhere" else 1.1)
