#!/usr/bin/env python3
"""Measures how often the interval of `--repeat 5` holds the mean of many other passes.

It reads the result file of one long run, such as `bench_suite --repeat 30 --json FILE`. Each group
of five passes gives the interval that `--repeat 5` would have, and is held against the mean of the
remaining passes. That mean has an error too: with 30 passes, exact 95% intervals would score 93.6%.

Exit status: 0 if at least 90% of the disjoint groups' intervals hold, 1 if not, 2 for bad input.
"""

import argparse
import json
import math
import random
import sys
from pathlib import Path
from statistics import fmean, stdev

GROUP = 5
STUDENT_T = 2.776445  # the 97.5% quantile with GROUP - 1 degrees of freedom
FEWEST_PASSES = 3 * GROUP
RANDOM_GROUPS = 500
TARGET_PERCENT = 90


def holds(passes: list[float], group: list[int]) -> bool:
    inside = [passes[i] for i in group]
    others = [time for i, time in enumerate(passes) if i not in group]
    return abs(fmean(inside) - fmean(others)) <= STUDENT_T * stdev(inside) / math.sqrt(GROUP)


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * fmean(outcomes):.1f}%)"


def report(path: Path) -> bool:
    document = json.loads(path.read_bytes())
    results = [r for r in document["results"] if r["status"] == "ok"]
    # An interrupted run has given some results one pass more than others.
    count = min((len(r["passes_ns"]) for r in results), default=0)
    if count < FEWEST_PASSES:
        raise ValueError(f"it has {count} passes, and needs --repeat {FEWEST_PASSES} or more")

    # Consecutive passes are what a run of --repeat 5 takes, so the verdict rests on them.
    disjoint = [list(range(i, i + GROUP)) for i in range(0, count - GROUP + 1, GROUP)]
    generator = random.Random(1)
    drawn = [generator.sample(range(count), GROUP) for _ in range(RANDOM_GROUPS)]

    width = max(len(r["id"]) for r in results)
    print(f"{'result':{width}}  {'mean, µs':>10}  {'std. dev.':>9}  disjoint  random")
    by_backend: dict[str, list[bool]] = {}
    all_drawn = []
    for r in results:
        passes = r["passes_ns"][:count]
        held = [holds(passes, group) for group in disjoint]
        held_drawn = [holds(passes, group) for group in drawn]
        by_backend.setdefault(r["backend"], []).extend(held)
        all_drawn += held_drawn
        print(
            f"{r['id']:{width}}  {fmean(passes) / 1e3:10.3f}  {stdev(passes) / 1e3:9.3f}  "
            f"{f'{sum(held)}/{len(held)}':>8}  {fmean(held_drawn):6.0%}"
        )

    print(f"\n{count} passes make {len(disjoint)} independent groups of {GROUP}.")
    print(f"The {len(results)} results share those processes, so their intervals are correlated.")
    for backend, held in by_backend.items():
        print(f"{backend}, disjoint groups: {share(held)}")
    print(f"all, random groups of the same passes: {100 * fmean(all_drawn):.1f}%")
    all_held = [outcome for held in by_backend.values() for outcome in held]
    passed = 100 * sum(all_held) >= TARGET_PERCENT * len(all_held)
    verdict = "pass" if passed else "miss"
    print(f"all, disjoint groups: {share(all_held)}; the target is {TARGET_PERCENT}%: {verdict}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the result file of a run with --repeat")
    path = parser.parse_args().file
    try:
        return 0 if report(path) else 1
    except (OSError, ValueError) as error:
        parser.error(f"{path}: {error}")
    except (KeyError, TypeError):
        parser.error(f"{path} is not a libbench result file")


if __name__ == "__main__":
    sys.exit(main())
