"""Finds a model's slow operator, judges a replacement for it, and measures the gain."""

from pathlib import Path

import softmax
import torch
from torch import nn

import libbench

blocks = [nn.Sequential(nn.Linear(4096, 4096), nn.Softmax(-1)) for _ in range(4)]
model = nn.Sequential(*blocks).to("cuda", torch.bfloat16).requires_grad_(False)
x = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)

operators = libbench.operators(lambda: model(x))
print(operators)
op = next(op for op in operators if op.name == "aten::_softmax")

op.save_task("softmax_task")
with libbench.judge.Judge() as judge:
    verdict = judge.run("softmax_task", Path(softmax.__file__))
print(verdict.status, verdict.speedup, verdict.reason)


def improved() -> int:
    with op.replaced_by(lambda x, dim, half_to_float: softmax.run(x)) as replacement:
        model(x)
    return replacement.hits


print(improved(), "hits")
print(libbench.compare({"before": lambda: model(x), "after": improved}))
