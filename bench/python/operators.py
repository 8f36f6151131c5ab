#!/usr/bin/env python3
"""Holds libbench.operators against torch.profiler on real models, and judges what it saves.

It needs a GPU, transformers, torchvision and the judge's packages. The weights are random.
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import libbench

STEPS = ["prefill", "decode", "training", "resnet", "compiled"]
PROFILED_RUNS = 5


def make_step(name: str, device: str) -> Callable[[], object]:
    import torch

    if name == "resnet":
        import torchvision

        resnet = torchvision.models.resnet50().to(device, torch.bfloat16).eval()
        images = torch.randn(32, 3, 224, 224, device=device, dtype=torch.bfloat16)
        return torch.no_grad()(lambda: resnet(images))

    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_attention_heads": 8}
    with torch.device(device):
        llama = LlamaForCausalLM(LlamaConfig(num_hidden_layers=16, **sizes)).bfloat16()
        tokens = torch.randint(1000, (8, 512))
    if name == "training":
        optimiser = torch.optim.AdamW(llama.parameters(), lr=1e-6)

        def train() -> None:
            optimiser.zero_grad()
            llama(tokens, labels=tokens).loss.backward()
            optimiser.step()

        return train
    llama.eval().requires_grad_(False)
    if name == "decode":
        cache = llama(tokens).past_key_values
        return lambda: (llama(tokens[:, :1], past_key_values=cache), cache.crop(-1))
    model = torch.compile(llama) if name == "compiled" else llama
    return lambda: model(tokens, use_cache=False)


def examine(name: str, folder: Path) -> str:
    """Each step has a process of its own, because the profiler keeps CUPTI."""
    import torch

    step = make_step(name, "cuda")
    step()
    began = time.perf_counter()
    operators = libbench.operators(step)
    took_s = time.perf_counter() - began
    print(operators, flush=True)
    for rank, op in enumerate(operators[:10]):
        try:
            op.save_task(folder / f"{name}_{rank}", max_bytes=8 << 30)
        except ValueError as refusal:
            print(f"not saved: {refusal}")

    ours: Counter[Any] = Counter()
    operators.save(path := folder / f"{name}.json")
    for result in json.loads(path.read_text())["results"][1:]:
        for total in result["breakdown"]["operations"]:
            ours[family(total["name"])] += total["time_ns"] * result["metrics"][0]["value"]
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(PROFILED_RUNS):
            step()
            torch.cuda.synchronize()
    theirs: Counter[Any] = Counter()
    for event in profile.key_averages():
        theirs[family(event.key)] += 1e3 * event.self_device_time_total / PROFILED_RUNS
    error = sum(abs(ours[key] - theirs[key]) for key in ours | theirs) / theirs.total()
    unowned = sum(op.share for op in operators if not op.arguments)
    calls = sum(op.calls for op in operators)
    return f"{name}: error {error:.2%}, no operator {unowned:.2%}, {calls} calls in {took_s:.2f} s"


def family(kernel: str) -> str:
    """The two tools word their copies and memsets differently, and libbench tidies C++ names."""
    if kernel.lower().startswith(("memcpy", "memset")):
        return kernel[:6].lower()
    return re.sub(r"\(anonymous namespace\)::|\[abi:cxx11\]| ", "", kernel)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().steps:
            with ProcessPoolExecutor(1, get_context("spawn")) as child:
                print(child.submit(examine, name, Path(folder)).result(), flush=True)
        with libbench.judge.Judge([0]) as judge:
            for task in sorted(path.parent for path in Path(folder).glob("*/reference.py")):
                verdict = judge.run(task, task / "reference.py")
                print(task.name, verdict.status, verdict.reason, flush=True)


if __name__ == "__main__":
    main()
