#!/usr/bin/env python3
"""Measures how often `benchctl compare` is wrong on the reference workloads.

`record` needs a GPU and takes about two minutes; `judge` needs only the files.
"""

import argparse
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

PLANTED = ("fma_4096", "copy_512")
UNCHANGED_RUNS = 10  # five pairs of 56 results
TRIALS = 20
MODES = {"single": ([], 10), "repeated": (["--repeat", "5"], 3)}  # flags, percent planted


def record(program: Path, folder: Path) -> None:
    def run(name: str, *flags: str) -> None:
        output = ("-q", "--json", str(folder / f"{name}.json"))
        subprocess.run([program, "--filter", "_[0-9]|empty", *output, *flags], check=True)

    folder.mkdir(parents=True, exist_ok=True)
    for trial in range(TRIALS):
        for mode, (flags, percent) in MODES.items():
            if trial % (TRIALS // UNCHANGED_RUNS) == 0:
                run(f"{mode}-unchanged-{trial:02}", "--backend", "all", *flags)
            run(f"{mode}-slower-{trial:02}", "--slower", str(percent), *flags)


def verdicts(benchctl: Path, before: Path, after: Path) -> Iterator[tuple[str, str]]:
    command = [str(benchctl), "compare", str(before), str(after), "--allow-subset", "--json", "-"]
    comparison = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return ((pair["id"], pair["verdict"]) for pair in comparison["pairs"] if pair["ratio"])


def judge(benchctl: Path, folder: Path) -> None:
    for mode, (_, percent) in MODES.items():
        unchanged = sorted(folder.glob(f"{mode}-unchanged-*.json"))
        slower = sorted(folder.glob(f"{mode}-slower-*.json"))

        pairs = zip(unchanged[::2], unchanged[1::2], strict=True)
        seen = Counter(verdict for pair in pairs for _, verdict in verdicts(benchctl, *pair))
        false = seen["faster"] + seen["slower"]
        print(f"{mode}, unchanged: {false} of {seen.total()} called faster or slower {dict(seen)}")

        caught = Counter(
            result
            for trial, after in enumerate(slower)
            for result, verdict in verdicts(benchctl, unchanged[trial % len(unchanged)], after)
            if verdict == "slower"
        )
        for name in PLANTED:
            count = caught[f"{name}/cold"]
            print(f"{mode}, {percent}% more work in {name}: caught {count} of {len(slower)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "judge"])
    parser.add_argument("program", type=Path, help="bench_planted to record, benchctl to judge")
    parser.add_argument("folder", type=Path, help="for the result files")
    args = parser.parse_args()
    (record if args.step == "record" else judge)(args.program, args.folder)
