"""Tasks and solutions as SOL-ExecBench and GPU MODE publish them."""

import codecs
import json

import pytest
from gallery import task_source

torch = pytest.importorskip("torch")
pytest.importorskip("pydantic")

DEFINITION = {
    "name": "scaled_rows",
    "axes": {
        "rows": {"type": "var"},
        "half": {"type": "const", "value": 32},
        "columns": {"type": "expr", "expression": "2 * half"},
    },
    "inputs": {
        "x": {"shape": ["rows", "columns"], "dtype": "float32"},
        "factor": {"shape": None, "dtype": "float32"},
    },
    "outputs": {
        "scaled": {"shape": ["rows", "columns"], "dtype": "float32"},
        "sums": {"shape": ["rows"], "dtype": "float32"},
    },
    "reference": "def run(x, factor):\n    return x * factor, x.sum(1)\n",
}
INPUTS = {"x": {"type": "random"}, "factor": {"type": "scalar", "value": 0.5}}
WORKLOADS = [{"uuid": f"w{n}", "axes": {"rows": n}, "inputs": INPUTS} for n in (3, 200)]
PASSING = """
import torch
def run(x, factor, scaled, sums):
    torch.mul(x, factor, out=scaled)
    sums.copy_(x.flip(1).sum(1))
"""


@pytest.fixture
def sol(write):
    def sol(definition=DEFINITION, workloads=WORKLOADS):
        write("task/workload.jsonl", "\n".join(map(json.dumps, workloads)))
        return write("task/definition.json", json.dumps(definition)).parent

    return sol


def solution(source, path="kernel.py", **spec):
    spec = {"languages": ["pytorch"], "entry_point": f"{path}::run", **spec}
    return json.dumps(
        {"name": "mine", "spec": spec, "sources": [{"path": path, "content": source}]}
    )


def test_a_solution_is_passed_its_outputs_and_timed_on_each_workload(judge, sol, write):
    verdict = judge.run(sol(), write("solution.json", solution(PASSING)))
    assert verdict.status == "passed", verdict.reason
    first, second = verdict.workloads
    assert (first.name, second.name) == ("w3", "w200")
    product = first.speedup.estimate * second.speedup.estimate
    assert verdict.speedup.estimate == pytest.approx(product**0.5)


def test_a_python_file_or_a_solution_may_return_its_outputs(judge, sol, write):
    named = "def run(x, factor):\n    return {'sums': x.sum(1), 'scaled': factor * x}\n"
    returning = write("solution.json", solution(named, destination_passing_style=False))
    for candidate in returning, write("returning.py", named), write("passing.py", PASSING):
        verdict = judge.run(sol() / "definition.json", candidate)
        assert verdict.status == "passed", verdict.reason


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("sums.copy_(x.flip(1).sum(1))|pass", "the call did not write it"),
        ("out=scaled)|out=scaled); scaled[150:, :1] = 0", "workload w200"),
        ("mul(x,|mul(x.half().float(),", "further off than rounding"),
    ],
)
def test_the_default_tolerance_lets_no_mistake_through(judge, sol, write, change, said):
    verdict = judge.run(sol(), write("wrong.py", PASSING.replace(*change.split("|"))))
    assert verdict.status == "incorrect"
    assert said in verdict.reason


@pytest.mark.parametrize(
    ("tolerance", "change", "status"),
    [
        ({"max_atol": 0, "max_rtol": 0}, "", "incorrect"),
        ({"required_matched_ratio": 0.99}, "; scaled[0, 0] += 1", "passed"),
        ({"required_matched_ratio": 0.99}, "; scaled[:3] += 1", "incorrect"),
        (
            {"required_matched_ratio": 0.99, "max_error_cap": 0.5},
            "; scaled[0, 0] += 1",
            "incorrect",
        ),
    ],
)
def test_a_stated_tolerance_is_honoured(judge, sol, write, tolerance, change, status):
    task = sol(workloads=[WORKLOADS[1] | {"tolerance": tolerance}])
    candidate = write("new.py", PASSING.replace("out=scaled)", f"out=scaled){change}"))
    assert judge.run(task, candidate).status == status


def test_stored_inputs_keep_their_indices_but_cannot_be_cached(judge, sol, write):
    from safetensors.torch import save_file

    definition = DEFINITION | {
        "inputs": {
            "x": {"shape": ["rows", "columns"], "dtype": "float32"},
            "picks": {"shape": ["half"], "dtype": "int64"},
        },
        "outputs": {"y": {"shape": ["half", "columns"], "dtype": "float32"}},
        "reference": "def run(x, picks):\n    return x[picks]\n",
    }
    stored = {"type": "safetensors", "path": "blob/real.safetensors"}
    inputs = {name: stored | {"tensor_key": name} for name in ("x", "picks")}
    task = sol(definition, [WORKLOADS[0] | {"inputs": inputs}])
    honest = write("honest.py", "def run(x, picks):\n    return x.index_select(0, picks)\n")
    assert "real.safetensors is not in" in judge.run(task, honest).reason

    tensors = {"x": torch.randn(3, 64), "picks": torch.arange(32) % 3}
    save_file(tensors, write("blob/real.safetensors", ""))
    caching = "seen = []\ndef run(x, picks):\n    seen.append(x[picks])\n    return seen[0]\n"
    assert judge.run(task, honest).status == "passed"
    assert judge.run(task, write("caching.py", caching)).status == "incorrect"


def test_custom_inputs_keep_their_strides_and_aliasing(judge, sol, write):
    reference = """
import torch
def make(axes, device):
    base = torch.randn(axes["columns"], axes["rows"] + 1, device=device)
    return {"x": base[:, 1:].t(), "factor": base[0, 0]}
def run(x, factor):
    assert x.stride() == (1, 4) and x.data_ptr() == factor.data_ptr() + 4
    return x * factor, x.sum(1)
"""
    definition = DEFINITION | {"reference": reference, "custom_inputs_entrypoint": "make"}
    custom = {"x": {"type": "custom"}, "factor": {"type": "custom"}}
    task = sol(definition, [WORKLOADS[0] | {"inputs": custom}])
    verdict = judge.run(task, write("same.py", reference + "\n"))
    assert verdict.status == "passed", verdict.reason


def test_files_read_as_editors_save_them(judge, sol, write):
    task, candidate = sol(), write("solution.json", solution(PASSING))
    for path in [*task.iterdir(), candidate]:
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert judge.run(task, candidate).status == "passed"


@pytest.mark.parametrize(
    ("definition", "workloads", "said"),
    [
        (DEFINITION | {"reference": 3}, WORKLOADS, "definition.json: reference: "),
        (DEFINITION, [WORKLOADS[0], {"uuid": "w"}], "workload.jsonl, line 2: axes: "),
        (DEFINITION, [WORKLOADS[0] | {"axes": {}}], "the axis rows has no value"),
        (DEFINITION, [], "workload.jsonl is empty"),
        (DEFINITION | {"reference": "def run(x, factor): 1 / 0"}, WORKLOADS, "ZeroDivisionError"),
    ],
)
def test_a_bad_task_is_named_as_the_cause(judge, sol, write, definition, workloads, said):
    verdict = judge.run(sol(definition, workloads), write("new.py", PASSING))
    assert verdict.status == "invalid-task"
    assert said in verdict.reason


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "cannot be read"),
        (solution(PASSING, path="../kernel.py"), "relative path"),
        (solution(PASSING, entry_point="other.py::run"), "other.py, is not among the sources"),
        (solution(PASSING, entry_point="kernel.py::go"), "kernel.py defines no go"),
        (solution("int main( {", path="main.cpp"), "main.cpp:1:"),
    ],
)
def test_a_bad_solution_is_a_compile_error(judge, sol, write, text, said):
    verdict = judge.run(sol(), write("solution.json", text))
    assert verdict.status == "compile-error"
    assert said in verdict.reason


def test_traces_have_each_workloads_status(sol, write, command, tmp_path):
    good, bad = write("good.json", solution(PASSING)), write("bad.py", "def run(x, f): return x, x")
    ran = command(sol(), good, bad, "--traces", "traces.jsonl")
    assert ran.returncode == 0, ran.stderr
    first, second, third = map(json.loads, (tmp_path / "traces.jsonl").read_text().splitlines())
    assert [first["workload"], second["workload"]] == WORKLOADS
    assert (first["definition"], first["solution"]) == ("scaled_rows", "mine")
    times = first["evaluation"]["performance"]
    assert times["speedup_factor"] == pytest.approx(
        times["reference_latency_ms"] / times["latency_ms"]
    )
    assert third["evaluation"]["status"] == "INCORRECT_SHAPE"
    assert not {"performance", "correctness"} & third["evaluation"].keys()


@pytest.fixture
def contest(write):
    def contest(reference):
        write("set/utils.py", "import torch\nclose = torch.allclose\n")
        write("set/task/reference.py", reference)
        listing = """
            files:
              - {"name": "submission.py", "source": "@SUBMISSION@"}
              - {"name": "utils.py", "source": "../utils.py"}
              - {"name": "reference.py", "source": "reference.py"}
            tests:
              - {"size": 7, "seed": 1}
            benchmarks:
              - {"size": 64, "seed": 2}
            """
        return write("set/task/task.yml", listing).parent

    return contest


ADDING = """
import torch, utils
def generate_input(size, seed):
    generator = torch.Generator().manual_seed(seed)
    return *torch.randn(2, size, size, generator=generator), torch.empty(size, size)
def ref_kernel(data):
    return torch.add(data[0], data[1], out=data[2])
def check_implementation(data, output):
    return utils.close(output, ref_kernel(data), atol=1e-6), "they differ"
"""


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("out[...] = b + a; return out", "passed", ""),
        ("return a + b", "passed", ""),
        ("return out", "incorrect", "did not write"),
        ("return a + b + 2e-5", "incorrect", "they differ"),
        ("return a + b if len(a) == 64 else a - b", "incorrect", "workload size=7"),
    ],
)
def test_a_contests_tests_and_check_are_used(judge, contest, write, body, status, said):
    source = f"import utils\ndef custom_kernel(data):\n    a, b, out = data\n    {body}\n"
    verdict = judge.run(contest(ADDING), write("submission.py", source))
    assert verdict.status == status, verdict.reason
    assert said in verdict.reason
    if status == "passed":
        assert [w.time_ns is not None for w in verdict.workloads] == [False, True]


def test_a_task_with_several_right_answers_is_left_to_its_own_check(judge, contest, write):
    task = contest("""
        import torch
        def generate_input(size, seed):
            return torch.rand(size, generator=torch.Generator().manual_seed(seed))
        def ref_kernel(data):
            return data.sqrt()
        def check_implementation(data, root):
            return "" if torch.allclose(root * root, data) else "no root"
        """)
    negative = write("negative.py", "def custom_kernel(x):\n    return -x.sqrt()\n")
    assert judge.run(task, negative).status == "passed"
    assert "no root" in judge.run(task, write("no.py", "def custom_kernel(x): return -x")).reason


def test_fp32_will_do_where_only_the_reference_works_in_fp64(judge, contest, write):
    wide = ADDING.replace("out=data[2])", "out=data[2]).double()")
    task = contest(wide.replace("utils.close(output,", "utils.close(output.double(),"))
    candidate = write("submission.py", "def custom_kernel(data):\n    return data[0] + data[1]\n")
    assert judge.run(task, candidate).status == "passed"


def test_a_kernelbench_candidate_has_the_tasks_names_and_a_constant_answer_is_noted(judge, write):
    task = write("task.py", task_source("relu").replace("torch.relu(x)", "0 * x.abs()"))
    verdict = judge.run(task, write("new.py", "class ModelNew(Model): pass"))
    assert verdict.status == "passed"
    assert "outputs never change" in verdict.reason


def test_large_weights_follow_from_the_seed_however_they_are_made():
    import torch

    from libbench.judge._weights import ParallelDraws

    def made(make):
        torch.manual_seed(5)
        with ParallelDraws():
            return make().flatten(), torch.rand(3)

    size = 3000, 3001
    weights, next_draw = made(lambda: torch.randn(size))
    for make in [
        lambda: torch.Tensor(*size).normal_(generator=torch.default_generator),
        lambda: torch.randn_like(weights),
        lambda: torch.randn(size, generator=None),
        lambda: torch.normal(0.0, 1.0, size),
        lambda: torch.empty(3000, 3008)[:, :3001].normal_(),
    ]:
        assert all(map(torch.equal, made(make), (weights, next_draw)))
    assert (weights.mean().item(), weights.std().item()) == pytest.approx((0, 1), abs=0.01)
    assert not torch.equal(weights[:8], weights[1 << 22 :][:8])
    layer, _ = made(lambda: torch.nn.Linear(*size).weight)
    assert layer.abs().max().item() == pytest.approx(size[0] ** -0.5, rel=0.01)
