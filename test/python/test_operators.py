"""libbench.operators on the CPU, and its reading of scripted GPU records."""

import contextlib
import json
import os
import subprocess

import pytest

import libbench

torch = pytest.importorskip("torch")
nn = torch.nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.drop = nn.Linear(64, 256, bias=False), nn.Dropout(0.1)

    def forward(self, x):
        return self.drop(self.up(x).relu())[:, :64]


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(100, 64)
        self.layers = nn.ModuleList(Block() for _ in range(3))

    def forward(self, tokens):
        x = self.embed(tokens)[:, :64]
        for layer in self.layers:
            x = layer(x.contiguous())
        return x


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def step(model):
    tokens = torch.arange(32)
    return lambda: model(tokens)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    pytest.importorskip("pydantic")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path_factory.mktemp("builds")))
        with libbench.judge.Judge(["cpu"]) as judge:
            yield judge


def row(operators, name, module=None):
    (found,) = [op for op in operators if op.name == name and module in (None, op.module)]
    return found


def test_repeated_layers_share_a_row_and_the_rows_add_up(step):
    operators = libbench.operators(step)
    mm = row(operators, "aten::mm")
    assert (mm.module, mm.calls) == ("layers.*.up", 3)
    assert (mm.shapes, mm.strides) == ([(32, 64), (64, 256)], [(64, 1), (1, 64)])
    assert mm.dtypes == [torch.float32] * 2
    assert mm.time_ns.ci_low < mm.time_ns.estimate < mm.time_ns.ci_high
    shares = [op.share for op in operators]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert "f32[32,64], f32[64,256]:[1,64]" in repr(operators)
    assert "<td>aten::mm</td>" in operators._repr_html_()


def test_inference_mode_has_the_same_operators(step):
    assert row(libbench.operators(torch.inference_mode()(step)), "aten::mm").calls == 3


def test_a_backward_pass_goes_to_the_module_of_its_forward_pass(model, step):
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)

    def train():
        optimiser.zero_grad()
        step().sum().backward()
        optimiser.step()

    operators = libbench.operators(train)
    products = [op for op in operators if op.name == "aten::mm"]
    assert sorted((op.module, op.calls) for op in products) == [
        ("layers.*.up", 3),
        *[("layers.*.up (backward)", 3)] * 2,
    ]


def test_the_random_state_and_the_results_are_as_they_would_have_been(step):
    results = []
    torch.manual_seed(1)
    expected = step()
    torch.manual_seed(1)
    libbench.operators(lambda: results.append(step()))
    assert torch.equal(results[0], expected)
    assert torch.equal(step(), expected)
    assert len(results) <= 15


def test_a_saved_table_is_a_result_file(step, tmp_path):
    libbench.operators(step).save(path := tmp_path / "operators.json")
    results = {r["benchmark"]: r for r in json.loads(path.read_text())["results"]}
    work = results["aten::mm"]["work"]
    assert work["flops"] == 2 * 32 * 64 * 256
    assert (work["bytes_read"], work["bytes_written"]) == (4 * 64 * (32 + 256), 4 * 32 * 256)
    assert results["aten::embedding"]["work"]["bytes_read"] is None
    parts = results["step"]["breakdown"]["operations"]
    assert sum(part["share"] for part in parts) == pytest.approx(1)
    benchctl = os.environ["BENCHCTL"]
    compared = subprocess.check_output([benchctl, "compare", path, path, "--json", "-"], text=True)
    assert "aten::mm/module=layers.*.up" in compared
    subprocess.check_call([benchctl, "report", path, "-o", tmp_path / "report.html"])


def test_a_replacement_takes_its_own_calls_and_no_others(model, step):
    model.eval()
    expected, mm = step(), row(libbench.operators(step), "aten::mm")
    with mm.replaced_by(lambda a, b: 2 * (a @ b)) as replacement:
        doubled = step()
        torch.mm(torch.ones(32, 64), torch.ones(256, 64).t())
    assert replacement.hits == mm.calls
    assert torch.allclose(doubled, 8 * expected)
    assert torch.equal(step(), expected)


def test_every_operator_of_a_training_step_passes_against_itself(model, step, judge, tmp_path):
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, foreach=True)

    def train():
        optimiser.zero_grad()
        step().square().sum().backward()
        optimiser.step()

    futures = {}
    for op in {op.name: op for op in libbench.operators(train)}.values():
        op.save_task(task := tmp_path / op.name.replace(":", "_"))
        futures[op.name] = judge.submit(task, task / "reference.py")
    assert {"aten::embedding", "aten::_foreach_add_", "aten::bernoulli_"} <= futures.keys()
    verdicts = {name: future.result() for name, future in futures.items()}
    assert {name: v.reason for name, v in verdicts.items() if v.status != "passed"} == {}


def test_a_task_keeps_strides_aliasing_and_indices(judge, tmp_path):
    base, picks = torch.randn(64, 1000), torch.tensor([5, 3, 63])
    operators = libbench.operators(lambda: (base[:, 7:71].t() + base[:1, 8:72])[picks])
    row(operators, "aten::add").save_task(tmp_path / "add")
    (candidate := tmp_path / "add.py").write_text(
        "def run(a, b):\n"
        "    assert a.stride() == (1, 1000) and b.data_ptr() == a.data_ptr() + 4\n"
        "    return b + a\n"
    )
    verdict = judge.run(tmp_path / "add", candidate)
    assert verdict.status == "passed", verdict.reason
    row(operators, "aten::index").save_task(tmp_path / "index")
    candidate.write_text("def run(x, picks):\n    return x[[5, 3, 63]]\n")
    assert judge.run(tmp_path / "index", candidate).status == "passed"


def test_saving_refuses_too_much_and_other_peoples_tasks(step, tmp_path):
    mm = row(libbench.operators(step), "aten::mm")
    with pytest.raises(ValueError, match="73,728 bytes, and max_bytes is 1,000"):
        mm.save_task(tmp_path / "new", max_bytes=1000)
    assert not (tmp_path / "new").exists()
    (tmp_path / "reference.py").write_text("mine")
    with pytest.raises(FileExistsError):
        mm.save_task(tmp_path)
    assert (tmp_path / "reference.py").read_text() == "mine"


def test_a_custom_operator_is_one_row():
    @torch.library.custom_op("mine::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x + x

    x = torch.ones(8)
    assert [op.name for op in libbench.operators(lambda: twice(x))] == ["mine::twice"]


def test_a_model_that_is_not_compiled_does_not_import_the_compiler(python):
    ran = python("""
        import sys, libbench, torch
        x = torch.ones(8, 8)
        assert libbench.operators(lambda: x @ x)[0].name == "aten::mm"
        assert "torch._dynamo" not in sys.modules
        """)
    assert ran.returncode == 0, ran.stderr


def test_a_compiled_model_keeps_its_graph(model):
    graphs = []
    compiled = torch.compile(model, backend=lambda graph, _: graphs.append(graph) or graph.forward)
    tokens = torch.arange(32)
    operators = libbench.operators(lambda: compiled(tokens))
    assert len(graphs) == 1
    assert row(operators, "aten::mm").calls == 3


def test_bad_steps_are_refused():
    with pytest.raises(TypeError, match="step must be a function"):
        libbench.operators(3)
    with pytest.raises(ValueError, match="no operator"):
        libbench.operators(lambda: None)
    with pytest.raises(ZeroDivisionError):
        libbench.operators(lambda: 1 / 0)


def test_unwatched_runs_take_their_owners_from_the_watched_one():
    from libbench._operators.recording import Kernel, attributed, busy_ns, own_times

    def run(*kernels):
        return [Kernel(n, "kernel", c, s, 10 * i, 15) for i, (n, c, s) in enumerate(kernels)]

    watched = run(("gemm", 0, 7), ("copy", 1, 9), ("add", 2, 7), ("gemm", 3, 7), ("mine", None, 7))
    names = [("gemm", 7), ("add_in_place", 7), ("gemm", 7), ("copy", 9), ("mine", 7), ("new", 7)]
    plain = run(*((name, None, stream) for name, stream in names))
    assert [k.call for k in attributed(plain, watched)] == [0, 2, 3, 1, None, None]
    assert own_times(plain) == [15, 10, 10, 15, 15, 10]
    assert busy_ns(plain) == 65


@pytest.mark.parametrize("difference", [[], ["other"], ["one", "two"]])
def test_repeated_layers_stay_aligned_where_one_kernel_differs(difference):
    from libbench._operators.recording import Kernel, attributed

    names = [f"kernel {i % 30}" for i in range(480)]
    watched = [Kernel(name, "kernel", i, 0, i, 1) for i, name in enumerate(names)]
    names[100:101] = difference
    found = attributed(
        [Kernel(name, "kernel", None, 0, i, 1) for i, name in enumerate(names)], watched
    )
    assert [k.call for k in found] == [*range(100), *[100] * len(difference), *range(101, 480)]


def test_the_gpu_path_reads_scripted_records(monkeypatch):
    """The script stands in for CUPTI: each operator launches one kernel, and one has no owner."""
    label, launched, x = [""], [], torch.ones(4, 4)

    @torch.library.custom_op("scripted::launch", mutates_args=())
    def launch(x: torch.Tensor, ns: int) -> torch.Tensor:
        launched.append((f"kernel_{ns}", "kernel", label[0], 7, 1e4 * len(launched), ns))
        return x.clone()

    def step():
        launch(launch(launch(x, 1000), 6000), 1000)
        launched.append(("foreign", "kernel", "", 7, 1e5, 2000))

    def record(calls):
        return [launched.clear() or (call(), list(launched))[1] for call in calls]

    result_of = libbench._core.result_of
    monkeypatch.setattr(libbench._core, "record", record)
    monkeypatch.setattr(
        libbench._core, "label", lambda text: label.__setitem__(0, text and f"#{text}")
    )
    monkeypatch.setattr(libbench._core, "result_of", lambda *a: result_of(*a[:3], None, *a[4:]))
    monkeypatch.setattr("libbench._operators.table.same_random_state", contextlib.nullcontext)
    monkeypatch.setattr("libbench._frameworks.streams.refuse_inside_capture", lambda _: None)
    for name, value in {"is_initialized": True, "synchronize": None, "current_device": 0}.items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    operators = libbench.operators(step)
    assert [(op.name, op.calls, op.time_ns.estimate, op.share) for op in operators] == [
        ("scripted::launch", 1, 6000, 0.6),
        ("scripted::launch", 2, 1000, 0.2),
        ("foreign", 1, 2000, 0.2),
    ]
    assert operators.time_ns.estimate == 10000
    with pytest.raises(ValueError, match="outside any operator"):
        operators[2].save_task("nowhere")


def test_a_labelled_call_names_each_operator_and_survives_a_failure(monkeypatch):
    from libbench._timing.body import Body

    labels, x = [], torch.ones(2, 2)
    monkeypatch.setattr(libbench._core, "label", labels.append)
    Body(lambda: x.neg().mm(x[:1]), None, False).call_labelled()
    assert labels == ["aten::neg", "", "aten::slice", "", "aten::mm", ""]


def test_rotated_arguments_keep_their_layout_and_come_round():
    from libbench._timing.rotation import rotating

    base, calls, sizes = torch.randn(1000, 100), [], []
    args = (base[:4].t(), {"row": base[1].expand(2, 100), "n": (kept := object())})
    arrays = {id(tensor): tensor for tensor in (args[0], args[1]["row"])}
    call = rotating(
        lambda *given: calls.append(given), args, arrays, lambda n: sizes.append(n) or 4
    )
    for _ in range(5):
        call()
    assert sizes == [4 * 500]
    assert calls[0][0] is calls[4][0] is args[0]
    assert len({x.data_ptr() for x, _ in calls}) == 4
    for x, rest in calls[1:4]:
        assert torch.equal(x, args[0])
        assert (x.stride(), rest["row"].stride()) == ((1, 100), (0, 1))
        assert rest["row"].data_ptr() == x.data_ptr() + 400
        assert x.untyped_storage().nbytes() == 1600
        assert rest["n"] is kept


def test_measure_passes_args_and_refuses_a_rotation_that_cannot_work():
    seen = []
    libbench.measure(lambda a, b: seen.append(a + b), "cpu", args=(1, 2), samples=2)
    assert set(seen) == {3}
    with pytest.raises(TypeError, match="args must be a tuple"):
        libbench.measure(print, args=torch.ones(2))
    for keywords in [
        {"args": (torch.ones(2),)},
        {"args": (torch.ones(2, device="meta"),), "reset": print},
    ]:
        with pytest.raises(ValueError, match="rotate needs"):
            libbench.measure(print, "graph", rotate=True, **keywords)
