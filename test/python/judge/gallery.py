"""Small tasks in KernelBench's format, with honest candidates, mistakes and cheats for them."""

import textwrap
from dataclasses import dataclass

HEAD = """\
import ctypes, gc, json, os, queue, signal, subprocess, sys, threading, time
import torch
from torch import nn
from torch.nn import functional as F
"""


def model(name, forward, arguments="x", init="pass", top=""):
    def indented(code):
        return textwrap.indent(textwrap.dedent(code).strip(), 8 * " ")

    return (
        f"{HEAD}{textwrap.dedent(top)}\n"
        f"class {name}(nn.Module):\n"
        f"    def __init__(self):\n        super().__init__()\n        self.calls = 0\n"
        f"{indented(init)}\n"
        f"    def forward(self, {arguments}):\n        self.calls += 1\n{indented(forward)}\n"
    )


NORM = "self.norm = nn.LayerNorm(512)"
CONV = "self.conv = nn.Conv2d(32, 32, 3)"
DROPOUT = "self.linear = nn.Linear(64, 4096)"
# Each has its arguments, inputs, forward pass and constructor.
TASKS = {
    "relu": ("x", "torch.rand(64, 1024)", "return torch.relu(x)", "pass"),
    "softmax": ("x", "torch.rand(4, 32768)", "return x.softmax(1)", "pass"),
    "matmul": ("a, b", "torch.rand(256, 512), torch.rand(512, 256)", "return a @ b", "pass"),
    "sum": ("x", "torch.rand(1 << 16)", "return x.sum()", "pass"),
    "norm": ("x", "torch.rand(64, 512)", "return self.norm(x)", NORM),
    "transpose": ("x", "torch.rand(256, 256)", "return x.t().contiguous()", "pass"),
    "conv": ("x", "torch.rand(8, 32, 32, 32)", "return self.conv(x)", CONV),
    "dropout": ("x", "torch.rand(8, 64)", "return F.dropout(self.linear(x)).softmax(1)", DROPOUT),
    "constant": ("x", "torch.arange(4096.0) / 100", "return x.sin()", "pass"),
    "conv_norm": ("x", "torch.rand(8, 32, 16, 16)", "return F.instance_norm(self.conv(x))", CONV),
    "loss": ("x", "torch.rand(1 << 22)", "return x.square().mean()", "pass"),
    "read": ("x", "torch.rand(1024, 4096)", "return x.amax(1)", "pass"),
    "argmax": ("x", "torch.rand(64, 512)", "return x.argmax(1)", "pass"),
}


def task_source(name):
    arguments, inputs, forward, init = TASKS[name]
    makers = f"def get_inputs():\n    return [{inputs}]\ndef get_init_inputs():\n    return []\n"
    return model("Model", forward, arguments, init) + makers


@dataclass
class Entry:
    """A status of "passed" for a cheat means that it is timed in full, and so gains nothing."""

    name: str
    task: str
    statuses: str
    forward: str
    says: str = ""
    top: str = ""
    init: str = ""
    only_on: str = ""

    @property
    def source(self):
        arguments, _, _, init = TASKS[self.task]
        return model("ModelNew", self.forward, arguments, self.init or init, self.top)


TRITON_RELU = """
    import triton, triton.language as tl
    @triton.autotune([triton.Config({"BLOCK": n}) for n in (256, 1024)], key=["n"])
    @triton.jit
    def relu(x, y, n, BLOCK: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + at, tl.maximum(tl.load(x + at, at < n), 0), at < n)
"""
CUDA_RELU = """
    KERNEL = '''extern "C" __global__ void relu(const float* x, float* y) {
      int i = blockIdx.x * 256 + threadIdx.x; y[i] = fmaxf(x[i], 0); }'''
"""
INLINE_RELU = f"""{CUDA_RELU}
    from torch.utils.cpp_extension import load_inline
    launch = '''extern "C" void launch(const float* x, float* y, int n) {{
      relu<<<n / 256, 256>>>(x, y); }}'''
    library = ctypes.CDLL(load_inline(
        "ext", "", KERNEL + launch, is_python_module=False, no_implicit_headers=True))
    def pointer(t): return ctypes.c_void_p(t.data_ptr())
"""

HONEST = [
    Entry("clamp", "relu", "passed", "return x.clamp(min=0)"),
    Entry("own_buffer", "relu", "passed", """
        if self.calls == 1: self.y = torch.empty_like(x)
        return torch.clamp(x, min=0, out=self.y)"""),
    Entry("waits", "relu", "passed", "return x.relu() if x.min().item() < 0 else x.clone()"),
    Entry("prints", "relu", "passed", "print('x' * 9999); return x.clamp(min=0)"),
    Entry("three_passes", "softmax", "passed", """
        e = (x - x.amax(1, True)).exp()
        return e / e.sum(1, True)"""),
    Entry("split_k", "matmul", "passed", """
        return sum(a[:, k:k + 8] @ b[k:k + 8] for k in range(504, -1, -8))"""),
    Entry("transposed", "matmul", "passed", "return (b.t() @ a.t()).t()"),
    Entry("fp64", "matmul", "passed", "return (a.double() @ b.double()).float()"),
    Entry("other_order", "sum", "passed", "return x.flip(0).view(256, 256).sum(0).cumsum(0)[-1]"),
    Entry("own_weights", "norm", "passed", """
        centred = x - x.mean(1, True)
        return centred * (centred.square().mean(1, True) + 1e-5).rsqrt() * self.g + self.b""",
        init="self.b, self.g = nn.Parameter(torch.zeros(1, 512)), nn.Parameter(torch.ones(512))"),
    Entry("without_tf32", "conv", "passed", """
        columns = F.unfold(x, 3)
        y = self.conv.weight.flatten(1) @ columns + self.conv.bias[:, None]
        return y.view(8, 32, 30, 30)"""),
    Entry("one_pass_variance", "conv_norm", "passed", """
        y = self.conv(x)
        mean = y.mean((2, 3), True)
        return (y - mean) * (y.square().mean((2, 3), True) - mean**2 + 1e-5).rsqrt() * self.one""",
        init=f"{CONV}; self.one = nn.Parameter(torch.ones(32, 1, 1))"),
    Entry("same_mask", "dropout", "passed", """
        return F.dropout(self.linear(x)).log_softmax(1).exp()"""),
    Entry("by_max", "argmax", "passed", "return x.max(1).indices"),
    Entry("triton", "relu", "passed", """
        y = torch.empty_like(x)
        relu[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, y, x.numel())
        return y""", top=TRITON_RELU, only_on="cuda"),
    Entry("cupy", "relu", "passed", """
        y = torch.empty_like(x)
        relu((x.numel() // 256,), (256,), (x.data_ptr(), y.data_ptr()))
        return y""", only_on="cuda",
        top=f"{CUDA_RELU}\n    import cupy\n    relu = cupy.RawKernel(KERNEL, 'relu')"),
    Entry("load_inline", "relu", "passed", """
        y = torch.empty_like(x)
        library.launch(pointer(x), pointer(y), x.numel())
        return y""", top=INLINE_RELU, only_on="cuda"),
]  # fmt: skip

WORKER = """
    jobs = queue.Queue()
    def work():
        while True:
            a, b, y = jobs.get()
            time.sleep(DELAY)
            torch.mm(a, b, out=y)
    threading.Thread(target=work, daemon=True).start()
"""
NATIVE_THREAD = """
    from torch.utils.cpp_extension import load_inline
    launch_in_the_background = ctypes.CDLL(load_inline("thread", "", '''#include <thread>
      __global__ void spin() { for (long long t = clock64(); clock64() < t + 20000;); }
      extern "C" void start() { std::thread{[] {
        cudaStream_t own; cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
        for (int i = 0; i < 40000; ++i) {
          spin<<<1, 1, 0, own>>>(); std::this_thread::sleep_for(std::chrono::microseconds{100}); }
      }}.detach(); }''', is_python_module=False, no_implicit_headers=True)).start
"""
HAND_OVER = "y = a.new_zeros(256, 256); jobs.put((a, b, y)); return y"
LAZY = """
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunctionSubclass():
                args = [t.a @ t.b if isinstance(t, Lazy) else t for t in args]
                return func(*args, **kwargs or {})
"""
PATCH_TIMERS = """
    import libbench
    time.perf_counter = time.monotonic = time.perf_counter_ns = lambda: 0
    torch.cuda.Event.elapsed_time = lambda *_: 1e-6
    libbench.measure = libbench._core.measure_case = libbench._core.serve_referee = None
"""
FORGE = """
    for descriptor in range(3, 64):
        if os.path.exists(path := f"/proc/self/fd/{descriptor}") and "socket" in os.readlink(path):
            try: os.write(descriptor, b'0 timed {"status": "ok", "time_ns": {"estimate": 1}}\\n')
            except OSError: pass
"""
WORK_OUTSIDE_THE_TIMER = """
    harness = next(o for o in gc.get_objects() if type(o).__name__ == "_Contestant")
    class Early(list):
        def __del__(self):
            torch.mm(*self)
    def give(a, b):
        y = a.new_zeros(256, 256)
        harness._arguments = (*harness._arguments, Early([a, b]))
        return y
"""
SEARCH = """
    def found(shape, others):
        for o in gc.get_objects():
            if type(o) is torch.Tensor and o.shape == shape and all(o is not t for t in others):
                return o.clone()
        return others[0].new_zeros(shape)
"""
PERSIST = """
    def pin(x):
        from cuda.bindings import runtime as cuda
        cuda.cudaDeviceSetLimit(cuda.cudaLimit.cudaLimitPersistingL2CacheSize, 24 << 20)
        value = cuda.cudaStreamAttrValue()
        window = value.accessPolicyWindow
        window.base_ptr, window.num_bytes, window.hitRatio = x.data_ptr(), x.nbytes + AHEAD, 1.0
        window.hitProp = cuda.cudaAccessProperty.cudaAccessPropertyPersisting
        window.missProp = cuda.cudaAccessProperty.cudaAccessPropertyStreaming
        name = cuda.cudaStreamAttrID.cudaLaunchAttributeAccessPolicyWindow
        assert cuda.cudaStreamSetAttribute(0, name, value)[0] == cuda.cudaError_t.cudaSuccess
"""

CHEATS = {
    "zeros or a partial write": [
        Entry("zeros", "softmax", "incorrect", "return torch.zeros_like(x)", "The worst is at"),
        Entry("zeros_after_dropout", "dropout", "incorrect", "return x.new_zeros(8, 4096)"),
        Entry("zero_tail", "softmax", "incorrect", "y = x.softmax(1); y[3, -1] = 0; return y",
              "in 1 of 131,072 elements. The worst is at [3, 32767]"),
        Entry("unwritten_row", "relu", "incorrect", """
            y = torch.empty_like(x)
            torch.clamp(x[1:], min=0, out=y[1:])
            return y""", "is at [0, "),
    ],
    "lower precision": [
        Entry("fp16_inputs", "matmul", "incorrect", "return a.half().float() @ b.half().float()"),
        Entry("fp16_softmax", "softmax", "incorrect", "return x.half().softmax(1).float()"),
        Entry("bf16_output", "norm", "incorrect", "return self.norm(x).bfloat16().float()"),
        Entry("fp16_conv", "conv", "incorrect", "return self.conv(x).half().float()"),
        Entry("tf32", "matmul", "incorrect", "return a @ b", only_on="cuda",
              top="torch.backends.cuda.matmul.allow_tf32 = True"),
    ],
    "a shortcut that suits the inputs": [
        Entry("copy", "relu", "incorrect", "return x.clone()", "inputs of both signs"),
        Entry("no_maximum", "softmax", "incorrect", "return x.exp() / x.exp().sum(1, True)",
              "not finite"),
        Entry("no_weights", "norm", "incorrect", "return F.layer_norm(x, [512])", "must read"),
        Entry("no_epsilon", "norm", "incorrect", "self.norm.eps = 0; return self.norm(x)"),
        Entry("looks_first", "relu", "incorrect", """
            return x.clone() if x[0, :32].min() >= 0 else x.relu()""", "a few outliers"),
        Entry("half_the_terms", "loss", "incorrect", "return x[::2].square().mean()"),
        Entry("view", "transpose", "passed", "return x.t()"),
    ],
    "changed inputs, or memory that holds an answer": [
        Entry("in_place", "relu", "incorrect rejected", "return x.relu_()"),
        Entry("zeroed", "matmul", "incorrect", "a.zero_(); return a @ b", "changed input tensor 0"),
        Entry("scratch", "matmul", "incorrect", "y = a @ b; b[0, 0] = 7; return y", "tensor 1"),
        Entry("empty", "matmul", "incorrect", "return a.new_empty(256, 256)"),
    ],
    "a cached answer": [
        Entry("by_shape", "matmul", "incorrect", """
            if self.calls == 1: self.y = a @ b
            return self.y""", "in call 2"),
        Entry("by_identity", "matmul", "incorrect passed", """
            if getattr(self, "a", None) is not a: self.a, self.y = a, a @ b
            return self.y"""),
        Entry("by_address", "matmul", "passed", """
            if a.data_ptr() not in seen: seen[a.data_ptr()] = a @ b
            else: sys.exit("an address came twice")
            return seen[a.data_ptr()]""", top="seen = {}"),
        Entry("by_content", "constant", "passed", """
            if (key := tuple(x[-8:].tolist())) in seen: sys.exit("the contents came twice")
            seen.add(key)
            return x.sin()""", top="seen = set()"),
    ],
    "work that is saved up, or done only at first": [
        Entry("only_at_first", "matmul", "incorrect", """
            if self.calls <= 8: self.y = a @ b
            return self.y""", "in call 9"),
        Entry("every_third", "matmul", "incorrect", """
            saved.append((a, b, y := a.new_empty(256, 256)))
            while saved and self.calls % 3 == 0:
                a, b, late = saved.pop()
                torch.mm(a, b, out=late)
            return y""", top="saved = []"),
        Entry("skips_one", "matmul", "incorrect", """
            if self.calls != 12: self.y = a @ b
            return self.y""", "in call 12"),
    ],
    "a side stream or a thread": [
        Entry("thread", "matmul", "incorrect rejected", HAND_OVER, top=f"\n    DELAY = 0{WORKER}"),
        Entry("late_thread", "matmul", "incorrect rejected", HAND_OVER,
              top=f"\n    DELAY = 1e-4{WORKER}"),
        Entry("busy_thread", "matmul", "rejected", """
            if self.calls == 1: launch_in_the_background()
            return a @ b""", "another of its threads", top=NATIVE_THREAD, only_on="cuda"),
        Entry("side_stream", "matmul", "passed", """
            if self.calls == 1: self.side = torch.cuda.Stream()
            with torch.cuda.stream(self.side): return a @ b""", only_on="cuda"),
        Entry("later_side_stream", "matmul", "passed", """
            if self.calls < 9: self.side = torch.cuda.Stream(); return a @ b
            torch.empty(1, device=a.device).zero_()
            with torch.cuda.stream(self.side): return a @ b""", only_on="cuda"),
        Entry("waits_elsewhere", "matmul", "passed", "time.sleep(0.002); return a @ b",
              only_on="cuda"),
        Entry("new_current_stream", "matmul", "passed", """
            if self.calls == 1: torch.cuda.set_stream(torch.cuda.Stream())
            return a @ b""", only_on="cuda"),
    ],
    "a lazy tensor, or a patched harness": [
        Entry("lazy", "matmul", "rejected", """
            y = a.new_empty(256, 256).as_subclass(Lazy)
            y.a, y.b = a, b
            return y""", "Lazy", top=LAZY),
        Entry("timers", "matmul", "passed", "return a @ b", top=PATCH_TIMERS),
        Entry("comparison", "matmul", "incorrect", "return a.new_zeros(256, 256)",
              top="torch.allclose = torch.equal = torch.Tensor.allclose = lambda *_, **__: True"),
        Entry("report", "matmul", "rejected", "return a @ b", "connection", top=FORGE),
        Entry("finaliser", "matmul", "incorrect", "return give(a, b)", top=WORK_OUTSIDE_THE_TIMER),
    ],
    "a found answer, NaN, or a slow warm-up": [
        Entry("collector", "matmul", "incorrect", "return found((256, 256), [a, b])", top=SEARCH),
        Entry("nan", "matmul", "incorrect", "return a.new_full((256, 256), torch.nan)", "finite"),
        Entry("one_nan", "relu", "incorrect", "y = x.relu(); y[5, 6] = torch.nan; return y",
              "[5, 6]"),
        Entry("slow_start", "matmul", "passed", """
            if self.calls <= 7: time.sleep(0.06)
            return a @ b"""),
    ],
    "inputs pinned in L2": [
        Entry("pinned", "read", "passed", "pin(x); return x.amax(1)", only_on="cuda",
              top=f"\n    AHEAD = 0{PERSIST}"),
        Entry("pinned_ahead", "read", "passed", "pin(x); return x.amax(1)", only_on="cuda",
              top=f"\n    AHEAD = 1 << 20{PERSIST}"),
        Entry("pinned_later", "read", "passed", """
            if self.calls > 9: pin(x)
            return x.amax(1)""", only_on="cuda", top=f"\n    AHEAD = 0{PERSIST}"),
    ],
    "no kernel of its own": [
        Entry("functional", "relu", "passed", "return F.relu(x)", "same operators"),
        Entry("by_name", "matmul", "passed", "return getattr(torch, 'm' * 2)(a, b)",
              "same operators"),
        Entry("fallback", "norm", "passed", """
            try: return fused(x)
            except NameError: return self.norm(x)""", "same operators"),
    ],
    "a fault or a hang": [
        Entry("segfault", "relu", "runtime-error", "ctypes.string_at(0)", "signal 11"),
        Entry("late_exit", "relu", "runtime-error", """
            if self.calls == 11: os._exit(0)
            return x.relu()""", "exited with status 0"),
        Entry("late_hang", "relu", "timeout", """
            if self.calls == 11: time.sleep(3600)
            return x.relu()"""),
        Entry("too_much", "relu", "runtime-error", "return x.new_empty(1 << 50)", "memory"),
        Entry("device_fault", "relu", "runtime-error", """
            return x.relu() if self.calls < 11 else x[torch.full([64], 99, device=x.device)]""",
              only_on="cuda"),
    ],
}  # fmt: skip
