"""Checks candidate kernels against a task's reference, and times those that are right.

The exit status is 0 if every candidate got a verdict, 2 for bad usage or an invalid task, and 130
after Ctrl-C. The judge runs the candidates' code with your rights: it is no sandbox.
"""

import argparse
import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import as_completed
from pathlib import Path

from rich.console import Console
from rich.progress import track
from rich.table import Column, Table
from rich.text import Text

from .. import _core
from ._formats import read_task
from ._journal import Journal
from ._judge import Judge, read_candidate, verdict_digest
from ._task import Code, Task, write
from ._verdict import Failure, Verdict, bounds, fast_p


def _devices(text: str) -> list[int | str]:
    return ["cpu"] if text.strip().lower() == "cpu" else [int(part) for part in text.split(",")]


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m libbench.judge", description=__doc__)
    add = parser.add_argument
    add("task", help="a KernelBench file, or the folder of a SOL-ExecBench or GPU MODE task")
    add("candidates", nargs="+", metavar="candidate", help="a Python file, or a solution in JSON")
    add("--json", type=Path, metavar="FILE", help="JSON Lines; verdicts that still hold are kept")
    add("--traces", type=Path, metavar="FILE", help="SOL-ExecBench's traces, for one of its tasks")
    add("-d", "--devices", type=_devices, help="such as 0,1 or cpu (default: 0, or else cpu)")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for each workload (60)")
    add("--memory-limit", type=float, metavar="GIB", help="of the host's (default: half)")
    add("--ray", metavar="ADDRESS", help="judge on this Ray cluster, such as auto")
    add("-q", "--quiet", action="store_true", help="no table and no progress bar")
    return parser.parse_intermixed_args()


def _readable(task: Task, candidates: list[str]) -> Iterator[tuple[str, Code]]:
    for candidate in candidates:
        try:
            yield candidate, read_candidate(task, Path(candidate))
        except Failure:
            continue  # Its verdict will say why.


def _print_table(verdicts: list[Verdict]) -> None:
    figures = [
        Column(name, justify="right", no_wrap=True) for name in ("time", "reference", "speed-up")
    ]
    names = Column("candidate", overflow="fold"), Column("status", no_wrap=True)
    table = Table(*names, *figures, Column("reason", overflow="fold"), box=None, pad_edge=False)
    for verdict in verdicts:
        cells = ["", "", ""]
        if verdict.time_ns and verdict.reference_time_ns and verdict.speedup:
            low, high = bounds(verdict.speedup)
            cells = [
                _core.format_time(t.estimate) for t in (verdict.time_ns, verdict.reference_time_ns)
            ]
            cells.append(f"{verdict.speedup.estimate:.2f}× ({low:.2f} to {high:.2f})")
        lines = verdict.reason.splitlines() or [""]
        reason = next((line for line in lines if "error" in line.lower()), lines[0])[:300]
        table.add_row(*map(_as_text, [verdict.candidate, verdict.status, *cells, reason]))
    counts = Counter(verdict.status for verdict in verdicts)
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as drawn:
        console.print(table)
    print(*(line.rstrip() for line in drawn.get().splitlines()), "", sep="\n")
    print(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    print("   ".join(f"fast_{p} {fast_p(verdicts, p):.2f}" for p in (0, 1, 2)))


def _as_text(cell: str) -> Text:
    """A candidate chooses these words, so they may hold neither markup nor a terminal's codes."""
    return Text("".join(c if c.isprintable() else " " for c in cell))


def _main(args: argparse.Namespace) -> int:
    candidates = list(dict.fromkeys(args.candidates))
    try:
        task = read_task(Path(args.task))
    except Failure:
        task = None  # Each verdict will say why.
    codes = dict(_readable(task, candidates)) if task else {}
    if args.traces and task:
        from ._formats import sol_traces

        if not isinstance(task, sol_traces.SolTask):
            raise ValueError("--traces needs a task in SOL-ExecBench's format")
        if args.json and args.json.resolve() == args.traces.resolve():
            raise ValueError("--json and --traces name the same file")
        sol_traces.require_replaceable(args.traces)
    digests = dict.fromkeys(candidates, "")
    if task:
        options = args.devices, args.timeout, args.memory_limit
        digests |= {name: verdict_digest(task, code, *options) for name, code in codes.items()}
    journal = Journal(args.json, args.task, digests) if args.json else None
    verdicts = dict(journal.kept) if journal else {}
    if verdicts and not args.quiet:
        print(f"{len(verdicts)} verdicts in {args.json} still hold, and are kept.", file=sys.stderr)

    if waiting := [candidate for candidate in candidates if candidate not in verdicts]:
        limits = {"timeout": args.timeout, "memory_limit": args.memory_limit}
        with Judge(args.devices, ray=args.ray, **limits) as judge:
            futures = as_completed([judge.submit(args.task, candidate) for candidate in waiting])
            errors = Console(stderr=True)
            hidden = args.quiet or not errors.is_terminal
            for future in track(futures, "Judging", len(waiting), console=errors, disable=hidden):
                verdict = future.result()
                verdicts[verdict.candidate] = verdict
                if journal:
                    journal.add(verdict)

    if args.traces and task:
        assert isinstance(task, sol_traces.SolTask)
        names = {c: codes[c].options.get("name", c) if c in codes else c for c in candidates}
        traces = [t for c in candidates for t in sol_traces.traces(task, names[c], verdicts[c])]
        write(args.traces, "".join(json.dumps(trace) + "\n" for trace in traces).encode())
    if not args.quiet:
        _print_table([verdicts[candidate] for candidate in candidates])
    for verdict in verdicts.values():
        if verdict.status == "invalid-task":
            raise ValueError(f"the task is invalid: {verdict.reason}")
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(_main(_parse()))
    except KeyboardInterrupt:
        print("libbench.judge: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)
    except (OSError, ValueError, ImportError) as error:
        print(f"libbench.judge: {error}", file=sys.stderr)
        sys.exit(2)
