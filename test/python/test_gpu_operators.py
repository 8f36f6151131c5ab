"""libbench.operators, rotation and FlashInfer's timer on a GPU."""

import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest

import libbench

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture
def model():
    layers = [torch.nn.Linear(2048, 2048, bias=False), torch.nn.GELU(), torch.nn.Dropout()]
    return torch.nn.Sequential(*layers).cuda().bfloat16()


@pytest.fixture
def x():
    return torch.randn(4096, 2048, device="cuda", dtype=torch.bfloat16)


def test_a_training_steps_kernels_all_have_operators(model, x):
    state = torch.cuda.get_rng_state()
    operators = libbench.operators(lambda: model(x).sum().backward())
    assert torch.equal(torch.cuda.get_rng_state(), state)
    assert all(op.name.startswith("aten::") for op in operators)
    assert {op.module for op in operators if op.name == "aten::mm"} == {"0", "0 (backward)"}
    total = sum(op.calls * op.time_ns.estimate for op in operators)
    assert total == pytest.approx(operators.time_ns.estimate, rel=0.03)
    mm = next(op for op in operators if op.name == "aten::mm")
    assert mm.limit.by == "compute"
    assert 0.2 < mm.limit.share <= 1


def test_compiled_kernels_have_rows_with_shapes(model, x):
    compiled = torch.compile(model)
    with torch.no_grad():
        operators = libbench.operators(lambda: compiled(x))
    fused = [op for op in operators if op.name.startswith("triton_")]
    assert any((4096, 2048) in op.shapes for op in fused)
    assert "aten::mm" in [op.name for op in operators]


@pytest.fixture(scope="module")
def judge():
    pytest.importorskip("pydantic")
    with libbench.judge.Judge([0]) as judge:
        yield judge


def judged(judge, op, folder):
    op.save_task(folder)
    return judge.run(folder, folder / "reference.py")


def test_a_compiled_kernel_is_saved_without_its_outputs(judge, x, tmp_path):
    compiled = torch.compile(lambda x: (x.sin() * 2).softmax(-1))
    op = libbench.operators(lambda: compiled(x))[0]
    verdict = judged(judge, op, tmp_path)
    assert verdict.status == "passed", verdict.reason
    assert "def run(in_ptr0):" in (tmp_path / "reference.py").read_text()
    (tmp_path / "eager.py").write_text("def run(x): return (x.float().sin() * 2).softmax(-1).to(x)")
    assert judge.run(tmp_path, tmp_path / "eager.py").status == "passed"


def test_a_triton_kernel_is_saved_with_what_it_uses(judge, python, tmp_path):
    done = python("""
        import torch, triton, triton.language as tl, libbench
        from triton.language import exp
        SCALE = tl.constexpr(3)

        @triton.jit
        def scaled(x):
            return SCALE * exp(x)

        @triton.autotune([triton.Config({"BLOCK": 256}, num_warps=2)], [])
        @triton.jit
        def kernel(x, y, index, total, KIND: tl.constexpr, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(y + at, scaled(tl.load(x + at).to(KIND)))
            tl.store(index + at, at)
            tl.store(total + at, tl.load(total + at) + 1)

        x, y, total = torch.randn(3, 4096, device="cuda").unbind()
        index = torch.empty(4096, dtype=torch.int32, device="cuda")
        launch = kernel[lambda meta: (4096 // meta["BLOCK"],)]
        step = lambda: launch(x, y, index, total, tl.float32)
        libbench.operators(step)[0].save_task("task")
    """)
    assert done.returncode == 0, done.stderr
    index = "torch.arange(4096, dtype=torch.int32, device=x.device)"
    (tmp_path / "eager.py").write_text(
        f"import torch\ndef run(x, total): return 3 * x.exp(), {index}, total.add_(1)"
    )
    verdict = judge.run(tmp_path / "task", tmp_path / "eager.py")
    assert verdict.status == "passed", verdict.reason


def test_a_host_bound_step_is_called_that_first():
    tiny = torch.ones(8, device="cuda")
    operators = libbench.operators(lambda: [tiny.neg() for _ in range(200)])
    assert repr(operators).startswith("The step is host-bound")
    assert operators[0].calls == 200


def test_a_breakdown_names_its_operators_longest_first(model, x):
    with torch.no_grad():
        operations = libbench.measure(lambda: model(x), "cupti").breakdown.operations
    assert {"aten::mm", "aten::gelu"} <= {operation.operator for operation in operations}
    times = [operation.time_ns for operation in operations]
    assert times == sorted(times, reverse=True)


def test_each_variant_names_its_own_operators(x):
    results = libbench.compare({"neg": x.neg, "exp": x.exp}, "cupti")
    named = [[total.operator for total in r.breakdown.operations] for r in results.values()]
    assert named == [["aten::neg"], ["aten::exp"]]


def test_rotation_keeps_a_graph_cold():
    data = torch.ones(torch.cuda.get_device_properties(0).L2_cache_size // 16, device="cuda")
    warm = libbench.measure(torch.Tensor.neg_, "graph", args=(data,))
    cold = libbench.measure(torch.Tensor.neg_, "graph", args=(data,), rotate=True)
    assert cold.batch >= 8
    assert cold.time_ns.estimate > 1.1 * warm.time_ns.estimate


@pytest.mark.parametrize("how", [{}, {"enable_cupti": True}, {"use_cuda_graph": True}])
def test_flashinfers_timer_gives_milliseconds(x, how):
    times = libbench.testing.bench_gpu_time(torch.neg, input_args=(x,), repeat_iters=12, **how)
    assert len(times) == 12
    expected = libbench.measure(torch.neg, args=(x,)).time_ns.estimate
    assert median(times) * 1e6 == pytest.approx(expected, rel=0.4)


def test_the_table_is_the_same_once_pytorchs_profiler_has_cupti(python):
    done = python("""
        import torch, libbench
        layers = torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.GELU()).cuda()
        x = torch.randn(2048, 2048, device="cuda")
        step = lambda: layers(x).sum().backward()
        step()
        before = libbench.operators(step)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
            step()
        after = libbench.operators(step)
        rows = [sorted((op.name, op.module, op.calls) for op in ops) for ops in (before, after)]
        assert rows[0] == rows[1], rows
        assert 0.8 < after.time_ns.estimate / before.time_ns.estimate < 1.25
    """)
    assert done.returncode == 0, done.stderr


def test_the_worked_example_goes_the_whole_way(tmp_path):
    pytest.importorskip("triton")
    example = Path(__file__).parents[2] / "bench/examples/operators/tour.py"
    printed = subprocess.check_output([sys.executable, "-B", example], cwd=tmp_path, text=True)
    assert "passed" in printed
    assert "4 hits" in printed
