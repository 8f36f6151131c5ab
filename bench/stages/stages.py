#!/usr/bin/env python3
"""Prints where the time to measure goes, from the library's NVTX ranges.

    stages.py build/bench/libbench_stages.so -- build/bench/bench_suite -q

The command may be any program that measures, in C++ or Python. Each cell is the median over the
cases of one name, in all the processes. A stage's time leaves out the stages inside it, and "other"
is the rest of the case, which includes the benchmark's own set-up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median

OTHER = "other"
Stages = dict[str, float]  # milliseconds


def read_cases(lines: Iterable[str]) -> dict[str, list[Stages]]:
    cases: dict[str, list[Stages]] = defaultdict(list)
    enclosing: list[str] = []
    stages: Stages = {}
    for line in lines:
        depth, begin_us, end_us, name = line.split("\t", 3)
        ms = (float(end_us) - float(begin_us)) / 1e3
        del enclosing[int(depth) :]
        if enclosing:
            stages[enclosing[-1]] -= ms
        else:
            cases[name].append(stages := defaultdict(float))
        enclosing.append(name if enclosing else OTHER)
        stages[enclosing[-1]] += ms
    return cases


def print_table(cases: dict[str, list[Stages]]) -> None:
    seen = {stage: None for runs in cases.values() for stages in runs for stage in stages}
    columns = sorted(seen, key=lambda stage: stage == OTHER)
    rows = {
        name: [median(stages.get(column, 0) for stages in runs) for column in columns]
        for name, runs in cases.items()
    }
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print("| ms |", " | ".join(columns), "| all |")
    print("|---|" + "---:|" * (len(columns) + 1))
    for name, cells in rows.items():
        print(f"| {name} |", " | ".join(f"{ms:.2f}" for ms in [*cells, sum(cells)]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("listener", type=Path, help="the library that listener.cpp makes")
    parser.add_argument("command", nargs="+")
    parser.add_argument("--processes", type=int, default=10)
    args = parser.parse_args()

    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        tool = {"NVTX_INJECTION64_PATH": str(args.listener.resolve()), "BENCH_STAGES": log.name}
        for _ in range(args.processes):
            subprocess.run(args.command, env=os.environ | tool, stdout=sys.stderr, check=True)
        cases = read_cases(log.read().splitlines())
    if not cases:
        sys.exit(f"no case was heard of: the command measures nothing, or {args.listener} is wrong")
    print_table(cases)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
