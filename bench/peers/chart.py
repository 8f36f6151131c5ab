"""Draws a record: how far each cold timer reads from the reference, and how long it takes."""

from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.figure import Figure
from record import WORKLOADS, Record
from targets import REFERENCE

TIMERS = {
    "cold": ("libbench cold", "#0072b2"),
    "nvbench": ("nvbench", "#d55e00"),
    "nvbench-entropy": ("nvbench entropy", "#e69f00"),
    "inductor": ("PyTorch Inductor", "#009e73"),
    "do_bench": ("Triton do_bench", "#999999"),
    "do_bench_proton": ("do_bench_proton", "#56b4e9"),
    "flashinfer": ("FlashInfer", "#cc79a7"),
}


def draw(record: Record, path: Path) -> None:
    truth = {w: record.time_us(REFERENCE, w) for w in WORKLOADS}
    shown = [series for series in TIMERS if series == "cold" or record.series.get(series)]
    figure = Figure(figsize=(11, 6), layout="constrained")
    error, wait = figure.subplots(2, 1, height_ratios=[3, 1.2])

    width = 0.8 / len(shown)
    for i, series in enumerate(shown):
        label, colour = TIMERS[series]
        places = [x + (i + 0.5) * width - 0.4 for x in range(len(truth))]
        errors = [record.time_us(series, w) - truth[w] for w in truth]
        error.bar(places, errors, width, label=label, color=colour)
        seconds = median(record.measure_s(series))
        wait.plot([seconds], [label], "o", color=colour, markersize=9)
        wait.annotate(f"{seconds:.3g} s", (seconds, i), (9, -3), textcoords="offset points")

    error.set_title("Reading minus the GPU's own timestamps (given under each name)", loc="left")
    error.set_xticks(range(len(truth)), [f"{w}\n{us:.1f} µs" for w, us in truth.items()], size=8)
    error.set_ylabel("µs")
    error.axhline(0, color="black", linewidth=0.8)
    error.margins(y=0.15)  # room for the legend
    error.legend(frameon=False, ncols=3, loc="upper left")
    wait.set_title("Time to measure the twelve (all but chain_2 and chain_6)", loc="left")
    wait.set_xscale("log")
    wait.set_xlabel(f"seconds, logarithmic; {record.processes('cold')[0].device}")
    wait.invert_yaxis()
    wait.margins(x=0.1, y=0.2)
    for axes in error, wait:
        axes.spines[["top", "right"]].set_visible(False)

    # The same numbers give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "libbench", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
