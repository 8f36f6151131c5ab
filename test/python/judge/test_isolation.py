"""Whatever a candidate does costs it alone, and a batch survives an interruption."""

import json
import signal
import time

import pytest

torch = pytest.importorskip("torch")
psutil = pytest.importorskip("psutil")

HONEST = "return x.clamp(min=0)"


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("forward", "top", "status", "said"),
    [
        ("return x.relu(", "", "compile-error", "SyntaxError"),
        ("return x.relu()[1:]", "", "incorrect", "[63, 1024], and not [64, 1024]"),
        ("return x.relu().double()", "", "incorrect", "torch.float64, and not torch.float32"),
        ("return None", "", "incorrect", "0 outputs"),
        ("return x.missing", "", "runtime-error", "new.py\", line 13, in forward"),
        (HONEST, "sys.exit(3)", "runtime-error", "SystemExit: 3"),
        ("print('last words'); os.abort()", "", "runtime-error", "last words"),
        ("while True: print('x' * 99999)", "", "timeout", "after 8 s"),
        ("hoard = b'x' * (3 << 30); time.sleep(1)", "", "runtime-error", "more than 2.0 GiB"),
        ("os.kill(os.getppid(), 9); time.sleep(9)", "", "runtime-error", "lost"),
    ],
)  # fmt: skip
def test_a_failure_says_why_and_spares_the_next(judge, relu, forward, top, status, said):
    task, candidate = relu
    failing = judge.submit(task, candidate("new.py", forward, top))
    assert judge.run(task, candidate("honest.py", HONEST)).status == "passed"
    assert failing.result().status == status
    assert said in failing.result().reason


def test_no_process_is_left_behind(judge, relu, tmp_path):
    task, candidate = relu
    daemon = f"""
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        print(child.pid, os.getpid(), file=open({str(tmp_path / "ids")!r}, "a"), flush=True)
    """
    assert judge.run(task, candidate("new.py", HONEST, daemon)).status == "passed"
    started = list(map(int, (tmp_path / "ids").read_text().split()))
    assert len(started) == 4  # It is imported once to compile, and once to run.
    assert all(map(is_gone, started))


def test_a_variation_that_kills_the_reference_is_left_out(judge, write):
    from gallery import task_source

    fragile = "if x.min() < 0: os.abort()\n        return torch.relu(x)"
    task = write("task.py", task_source("relu").replace("return torch.relu(x)", fragile))
    assert judge.run(task, task).status == "passed"


def test_an_extension_is_built_once_for_its_sources_and_not_for_its_name(judge, relu):
    task, candidate = relu
    inline = """
        from torch.utils.cpp_extension import load_inline
        source = 'extern "C" int lowest() {{ return {}; }}'
        library = load_inline("ext", source, is_python_module=False, no_implicit_headers=True)
        lowest = ctypes.CDLL(library).lowest()
    """
    forward = "return x.clamp(min=lowest)"
    paths = [candidate(f"{i}.py", forward, inline.format(v)) for i, v in enumerate([0, 1, 0, "?"])]
    verdicts = [future.result() for future in [judge.submit(task, path) for path in paths]]
    assert [v.status for v in verdicts] == ["passed", "incorrect", "passed", "compile-error"]
    assert "error: expected" in verdicts[3].reason


def test_triton_kernels_compile_without_the_gpu(tmp_path, write, monkeypatch):
    pytest.importorskip("triton")
    from gallery import HONEST, task_source

    from libbench.judge import _formats, _processes, _reports, _station

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    task = _formats.read_task(write("relu.py", task_source("relu")))
    (entry,) = [entry for entry in HONEST if entry.name == "triton"]
    parent = _processes.WarmParent(1 << 34)
    try:
        station = _station.Station(parent, _reports.Device(capability=(9, 0)), 240)
        station.compile(task, task.read_candidate(write("new.py", entry.source)))
    finally:
        parent.close()
    assert len(list(tmp_path.glob("triton/*/relu.cubin"))) == 2


def test_a_time_far_below_the_judges_own_clock_is_not_believed():
    from libbench.judge._referee import longest_round_ns

    assert 5.2e6 < longest_round_ns(5e6, 1 << 20, torch.device("cuda")) < 10e6
    assert longest_round_ns(1e3, 1 << 20, torch.device("cuda")) < 2e6


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_resumes(relu, command, tmp_path, interruption):
    task, candidate = relu
    flag, file = tmp_path / "hanging", tmp_path / "verdicts.jsonl"
    hang = f"if not os.path.exists({str(flag)!r}): open({str(flag)!r}, 'w'); time.sleep(600)"
    slow = f"while not os.path.getsize({str(file)!r}): time.sleep(0.1)"
    names = [candidate("[b].py", HONEST).name, candidate("b.py", f"{hang}\n{HONEST}", slow).name]
    running = command(task, *names, "--json", file, "--timeout", 400, wait=False)
    until(flag.exists)
    processes = [child.pid for child in psutil.Process(running.pid).children(recursive=True)]
    running.send_signal(interruption)
    running.communicate(timeout=60)
    assert running.returncode == (130 if interruption == signal.SIGINT else -9)
    until(lambda: all(map(is_gone, processes)))

    (first,) = file.read_text().splitlines()
    file.write_text(f"{first}\n{first[:40]}")  # A kill may cut a line short.
    ran = command(task, *names, "--json", file, "--timeout", 400)
    assert ran.returncode == 0, ran.stderr
    kept, added = file.read_text().splitlines()
    assert kept == first
    assert (json.loads(added)["candidate"], json.loads(added)["status"]) == ("b.py", "passed")
    assert "[b].py" in ran.stdout
    assert "fast_0 1.00" in ran.stdout


def test_a_changed_candidate_is_judged_again_and_other_files_are_left_alone(tmp_path):
    from libbench.judge import Verdict
    from libbench.judge._journal import Journal

    file = tmp_path / "verdicts.jsonl"
    journal = Journal(file, "task", {})
    for name in "abc":
        journal.add(Verdict(name, "timeout", "", task="task", digest="old"))
    assert list(Journal(file, "task", {"a": "old", "b": "new", "c": ""}).kept) == ["a"]
    assert [json.loads(line)["candidate"] for line in file.read_text().splitlines()] == ["a", "c"]

    for other in ["import torch", '{"format": "libbench"}\n', "[1]\n"]:
        file.write_text(other)
        with pytest.raises(ValueError, match="line 1 is no verdict"):
            Journal(file, "task", {})
        assert file.read_text() == other


def test_bad_arguments_are_refused(judge, relu):
    from libbench.judge import Judge

    task, _ = relu
    assert judge.run(task.with_name("absent.py"), task).status == "invalid-task"
    assert judge.run(task, task.with_name("absent.py")).status == "compile-error"
    with pytest.raises(ValueError, match="timeout"):
        Judge(timeout=0)
    with pytest.raises(ValueError, match="ordinals"):
        Judge([99])
