"""Prints a record as Markdown."""

from collections.abc import Callable
from statistics import median

from record import WORKLOADS, Record, Unavailable
from targets import REFERENCE, TARGETS

# Those that flush the cache, then those that do not.
COLUMNS = [REFERENCE, "cold", "nvbench", "nvbench-entropy", "inductor", "do_bench"]
COLUMNS += ["do_bench_proton", "flashinfer", "hot", "graph", "do_bench_cudagraph"]


def print_table(rows: list[list[str]], numeric: bool) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    right = [numeric and i > 0 for i in range(len(widths))]
    rule = ["-" * (w - 1) + (":" if r else "-") for w, r in zip(widths, right, strict=True)]
    for row in [rows[0], rule, *rows[1:]]:
        cells = zip(row, widths, right, strict=True)
        print("|", " | ".join(c.rjust(w) if r else c.ljust(w) for c, w, r in cells), "|")
    print()


def print_workloads(record: Record) -> None:
    columns = [series for series in COLUMNS if record.series.get(series)]
    if not columns:
        return

    def cell(digits: int, figure: Callable[..., float], *args: str) -> str:
        try:
            return f"{figure(*args):.{digits}f}"
        except Unavailable:
            return "-"

    def summary(label: str, digits: int, figure: Callable[[str], float]) -> list[str]:
        return [label, *(cell(digits, figure, series) for series in columns), ""]

    rows = [["µs per call", *columns, "cold, std. dev."]]
    for workload in WORKLOADS:
        times = [cell(2, record.time_us, series, workload) for series in columns]
        rows.append([workload, *times, cell(3, record.deviation_us, "cold", workload)])
    rows += [
        summary("measuring the twelve, s", 3, lambda s: median(record.measure_s(s))),
        summary("without start-up, s", 3, lambda s: median(record.measure_s(s, False))),
        summary("spread, %", 3, record.spread_percent),
        summary("processes", 0, lambda s: len(record.series[s])),
    ]
    print_table(rows, numeric=True)


def print_targets(record: Record, names: list[str]) -> bool:
    rows = [["what", "target", "measured", "verdict"]]
    for name in names:
        target = TARGETS[name]
        try:
            met, figures = target.judge(record)
            rows.append([target.what, target.limit, figures, "pass" if met else "miss"])
        except Unavailable as reason:
            rows.append([target.what, target.limit, str(reason), "no data"])
    print_table(rows, numeric=False)
    return all(row[-1] == "pass" for row in rows[1:])


def print_report(record: Record, rows: list[str]) -> bool:
    """Returns whether every row passes and nothing that ran went wrong."""
    processes = [(name, p) for name, series in record.series.items() for p in series]
    facts = [p.device for _, p in processes] + [p.version for _, p in processes]
    print("; ".join(filter(None, dict.fromkeys([*facts, record.started]))), end="\n\n")
    print_workloads(record)
    passed = print_targets(record, rows)

    problems = [(name, problem) for name, p in processes for problem in p.problems]
    for name, text in dict.fromkeys([*record.failures.items(), *problems]):
        print(f"- {name}: {text}")
    cut_short = any(record.series.get(name) for name in record.failures)
    return passed and not problems and not cut_short
