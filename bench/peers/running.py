"""Runs one process of each harness and reads its figures."""

import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from building import HERE, NVBENCH_SUITE, ROOT, WORKLOAD_LIBRARY
from record import BEYOND_TWELVE, RUN_ORDER, TWELVE, WORKLOADS, Process, Unavailable

PROCESS_LIMIT_S = 240


@dataclass
class Places:
    work: Path  # what build_peers made
    libbench: Path  # holds bench_suite and bench_probes, at any depth
    output: Path  # a scratch file for the process's results


def execute(*command: str | Path, tolerate: int = 0) -> tuple[Process, str]:
    """Returns what the command cost, and its standard output."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=err)
        watchdog = threading.Timer(PROCESS_LIMIT_S, os.kill, [child.pid, signal.SIGKILL])
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(child.pid, 0)
        process_s = time.perf_counter() - started
        watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        text, errors = (stream.read().decode(errors="replace") for stream in (out, err))
    if child.returncode not in (0, tolerate):
        said = " ".join((errors.strip() or text).split())[-400:]
        raise Unavailable(f"exit status {child.returncode} after {process_s:.1f} s: {said}")
    return Process(process_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6), text


def built(folder: Path, name: str) -> Path:
    found = sorted(path for path in folder.rglob(name) if path.is_file())
    if not found:
        raise Unavailable(f"not found: there is no {name} under {folder}")
    return found[0].resolve()


def libbench(program: str, backend: str, names: list[str], at: Places) -> Process:
    chosen = [word for name in names for word in ("-b", name)]
    options = ["--backend", backend, "-d", "0", "-q", "--json", str(at.output)]
    # Exit status 1 still leaves the other results, and the failed ones' messages.
    process, _ = execute(built(at.libbench, program), *chosen, *options, tolerate=1)
    document = json.loads(at.output.read_bytes())
    run = document["run"]
    process.measure_s = run["wall_s"] - (run["cuda_startup_s"] or 0)
    process.version = f"libbench {run.get('library_version', '')}".strip()
    process.device = next((device["name"] for device in document["devices"]), None)
    messages = {}
    for result in document["results"]:
        name = result["benchmark"]
        messages[name] = result["message"]
        if name in BEYOND_TWELVE:
            process.measure_s -= result["wall_s"]
        if result["status"] == "ok":
            process.times_us[name] = result["time_ns"]["estimate"] / 1e3
            keys = ["wall_s", "sample_count", "stop"]
            process.details[name] = {key: result.get(key) for key in keys}
            process.details[name]["warnings"] = [w["code"] for w in result["warnings"]]
    absent = [name for name in names if name not in process.times_us]
    process.problems = [f"{name}: {messages.get(name) or 'no result'}" for name in absent]
    if not process.times_us:
        raise Unavailable(process.problems[0])
    return process


def nvbench(options: list[str], at: Places) -> Process:
    # --no-batch: nvbench is charged for its cold measurement only, as libbench is.
    options = ["-d", "0", "-q", "--no-batch", *options, "--json", str(at.output)]
    process, text = execute(built(at.work, NVBENCH_SUITE), *options)
    seconds = {what: float(s) for what, s in re.findall(r"^seconds (\w+) (\S+)$", text, re.M)}
    process.measure_s = seconds["all"] - sum(seconds[name] for name in BEYOND_TWELVE)
    document = json.loads(at.output.read_bytes())
    version = document["meta"]["version"]["nvbench"]
    process.version = f"nvbench {version['string']} ({version['git_sha']:.7})"
    process.device = document["devices"][0]["name"]
    for state in document["benchmarks"][0]["states"]:
        name = state["axis_values"][0]["value"]
        figures = {
            summary["tag"].removeprefix("nv/cold/"): float(item["value"])
            for summary in state.get("summaries") or []
            for item in summary.get("data") or []
            if item["name"] == "value" and item["type"] != "string"
        }
        if "time/gpu/mean" in figures:
            process.times_us[name] = 1e6 * figures["time/gpu/mean"]
            keys = ["walltime", "sample_size", "time/gpu/median"]
            process.details[name] = {key: figures.get(key) for key in keys}
    process.problems = [f"{name}: no result" for name in WORKLOADS if name not in process.times_us]
    return process


def python_timers(timers: list[str], at: Places) -> dict[str, Process | str]:
    """One process serves all the timers. Returns each one's figures, or why it has none."""
    for package in ["triton", "torch"]:
        if importlib.util.find_spec(package) is None:
            raise Unavailable(f"not found: {sys.executable} has no {package}")
    files = [HERE / "python_suite.py", built(at.work, WORKLOAD_LIBRARY), at.output]
    whole, _ = execute(sys.executable, *files, "--timers", *timers, "--workloads", *RUN_ORDER)
    outcomes = json.loads(at.output.read_bytes())
    shared_s = whole.process_s - sum(outcome["spent_s"] for outcome in outcomes.values())

    def figures(outcome: dict[str, Any]) -> Process | str:
        if "error" in outcome:
            return " ".join(outcome["error"].split())
        repetitions = outcome["repetitions"]
        seconds = [sum(r[name]["wall_s"] for name in TWELVE) for r in repetitions]
        repeating_s = sum(each["wall_s"] for r in repetitions[1:] for each in r.values())
        return replace(
            whole,
            process_s=shared_s + outcome["spent_s"] - repeating_s,  # as if run once, alone
            measure_s=median(seconds),
            times_us={name: repetitions[-1][name]["time_us"] for name in WORKLOADS},
            version=outcome["version"],
            details={"repetitions_s": seconds},
        )

    return {timer: figures(outcomes[timer]) for timer in timers}


def compile_file(name: str, at: Places) -> Process:
    source = HERE / "compile" / name
    options = ["-std=c++17", "-O3", f"-I{ROOT / 'include'}"]
    return execute("nvcc", *options, "-c", source, "-o", at.output)[0]


def many_cases(count: int, at: Places) -> Process:
    # Little sampling, so that the time is mostly bookkeeping, which is what might not scale.
    options = ["-b", "many", "-a", f"i=[1:{count}]", "--timeout", "0.0005", "-q"]
    process, _ = execute(built(at.libbench, "bench_probes"), *options, "--json", at.output)
    document = json.loads(at.output.read_bytes())
    process.measure_s = document["run"]["wall_s"]
    if len(document["results"]) != count:
        raise Unavailable(f"{len(document['results'])} results for {count} cases")
    return process


@dataclass
class Series:
    run: Callable[[Places], Process] | None  # None for a timer that `python_timers` runs
    processes: int  # by default


def run_together(names: list[str], at: Places) -> dict[str, Process | str]:
    """Runs one process, for one series or for several Python timers. A string is a failure."""
    at.output.unlink(missing_ok=True)
    run = SERIES[names[0]].run
    try:
        return {names[0]: run(at)} if run else python_timers(names, at)
    except (Unavailable, OSError) as error:
        return dict.fromkeys(names, str(error))
    except (ValueError, LookupError, TypeError) as error:
        return dict.fromkeys(names, f"its output could not be read: {error!r}")


def by_process(names: list[str]) -> list[list[str]]:
    """Groups series into the processes that serve them."""
    in_python = [name for name in names if SERIES[name].run is None]
    alone = [[name] for name in names if name not in in_python]
    return [*alone, in_python] if in_python else alone


def suite(backend: str, at: Places) -> Process:
    return libbench("bench_suite", backend, RUN_ORDER, at)


SUITES = {
    "cold": Series(partial(suite, "cold"), 30),
    **{backend: Series(partial(suite, backend), 10) for backend in ["hot", "cupti", "graph"]},
    "nvbench-entropy": Series(partial(nvbench, ["--stopping-criterion", "entropy"]), 10),
    "nvbench": Series(partial(nvbench, []), 1),
    "inductor": Series(None, 3),
    "do_bench": Series(None, 3),
    "do_bench_cudagraph": Series(None, 1),
}
probe = partial(libbench, "bench_probes")
AFTER_GEMM = ["fma_4096", "gemm_sustained", "fma_4096_after_gemm"]
PROBES = {
    "slow-host": Series(partial(probe, "hot", ["empty", "empty_slow_host"]), 3),
    "after-gemm": Series(partial(probe, "cold", AFTER_GEMM), 1),
    "compile-bare": Series(partial(compile_file, "bare.cu"), 3),
    "compile-minimal": Series(partial(compile_file, "minimal.cu"), 3),
    **{f"cases-{count}": Series(partial(many_cases, count), 1) for count in [1, 1000, 10000]},
}
SERIES = SUITES | PROBES
