#!/usr/bin/env python3
"""Times the reference workloads with libbench, nvbench and Python's timers; judges the targets.

With no step it builds, runs and reports. Exit status: 0 every row passes, 1 one does not, 2 the
comparison could not be made.
"""

import argparse
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from building import ROOT, build_libbench, build_peers
from record import Record, Unavailable
from running import PROBES, SERIES, SUITES, Places, run_once
from tables import print_report
from targets import TARGETS


def row_list(text: str) -> list[str]:
    rows = [row.strip() for row in text.split(",")]
    if unknown := [row for row in rows if row not in TARGETS]:
        raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not one of {', '.join(TARGETS)}")
    return rows


def process_counts(text: str) -> dict[str, int]:
    counts = {}
    for item in text.split(","):
        name, _, count = (part.strip() for part in item.partition("="))
        if name not in SERIES or not count.isdecimal():
            raise argparse.ArgumentTypeError(f"'{item}' is not SERIES=N for {', '.join(SERIES)}")
        counts[name] = int(count)
    return counts


def parse_arguments() -> argparse.Namespace:
    defaults = ", ".join(f"{name}={series.processes}" for name, series in SERIES.items())
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("step", nargs="?", choices=["build", "run", "report"], help="only `run` needs a GPU")
    add("--work", type=Path, default=ROOT / "build" / "peers", help="folder for what is built")
    add("--libbench", type=Path, help="folder that already holds bench_suite and bench_probes")
    add("--nvbench-prefix", type=Path, help="an installed nvbench (default: cuda-bench's)")
    add("--arch", default="native", help="what to build for, such as sm_90 (default: native)")
    add("--rows", type=row_list, help=f"only these targets, of {','.join(TARGETS)}")
    add("--processes", type=process_counts, default={}, help=f"SERIES=N,... (default: {defaults})")
    add("--time-limit", type=float, help="seconds after which no series starts a further process")
    add("--json", type=Path, help="the raw numbers (default: peers.json in the work folder)")
    add("--chart", type=Path, help="draw this SVG file; needs matplotlib")
    args = parser.parse_args()
    args.json = args.json or args.work / "peers.json"
    return args


def measure(args: argparse.Namespace, at: Places) -> Record:
    """Series take turns, so that drift falls on all alike. The file is saved after each process."""
    needed = {s for row in args.rows for s in TARGETS[row].series} if args.rows else set(SERIES)
    counts = {name: args.processes.get(name, SERIES[name].processes) for name in needed}
    turns = [
        (turn, name)
        for group in (SUITES, PROBES)  # the probes heat the GPU, so they come last
        for turn in range(max(counts.values()))
        for name in group
        if turn < counts.get(name, 0)
    ]
    record = Record(datetime.now(UTC).isoformat(timespec="seconds"))
    started = time.monotonic()
    for turn, name in turns:
        late = args.time_limit is not None and time.monotonic() - started > args.time_limit
        if name in record.failures or (late and turn > 0):
            continue
        outcome = run_once(name, at)
        if isinstance(outcome, str):
            said = record.failures[name] = outcome
        else:
            record.series.setdefault(name, []).append(outcome)
            said = f"{outcome.measure_s:.3f} s"
        print(f"{name} {turn + 1}/{counts[name]}: {said}", file=sys.stderr)
        record.save(args.json)
    return record


def main(args: argparse.Namespace) -> int:
    libbench = args.libbench or args.work / "libbench"
    if args.step in (None, "build"):
        args.work.mkdir(parents=True, exist_ok=True)
        if args.libbench is None:
            build_libbench(libbench, args.arch)
        build_peers(args.work, args.arch, args.nvbench_prefix)
    if args.step == "build":
        return 0

    if args.step == "report":
        record = Record.load(args.json)
    else:
        args.json.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            record = measure(args, Places(args.work, libbench, Path(scratch) / "output.json"))
    passed = print_report(record, args.rows or list(TARGETS))
    if args.chart:
        from chart import draw  # the rest works without matplotlib

        draw(record, args.chart)
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (Unavailable, OSError, ImportError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        sys.exit(2)
