"""Runs one process of each harness and reads its figures."""

import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import python_suite
from building import HERE, NVBENCH_SUITE, ROOT, WORKLOAD_LIBRARY
from record import BEYOND_TWELVE, PROCESS_LIMIT_S, RUN_ORDER, WORKLOADS, Process, Unavailable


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
    return Process(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6), text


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
    process.results_s = 0
    messages = {}
    for result in document["results"]:
        name = result["benchmark"]
        messages[name] = result["message"]
        if name in BEYOND_TWELVE:
            process.measure_s -= result["wall_s"]
        else:
            process.results_s += result["wall_s"]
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


def python_timer(name: str, at: Places) -> Process:
    try:
        return python_suite.measure(name, str(built(at.work, WORKLOAD_LIBRARY)))
    except Exception as error:  # It is a peer's own, or says that the peer is missing.
        raise Unavailable(" ".join(repr(error).split())) from error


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
    run: Callable[[Places], Process]
    processes: int  # by default


def run_once(name: str, at: Places) -> Process | str:
    """Runs one process of a series. A string is a failure."""
    at.output.unlink(missing_ok=True)
    try:
        return SERIES[name].run(at)
    except (Unavailable, OSError) as error:
        return str(error)
    except (ValueError, LookupError, TypeError) as error:
        return f"its output could not be read: {error!r}"


def suite(backend: str, at: Places) -> Process:
    return libbench("bench_suite", backend, RUN_ORDER, at)


SUITES = {
    "cold": Series(partial(suite, "cold"), 30),
    **{backend: Series(partial(suite, backend), 10) for backend in ["hot", "cupti", "graph"]},
    "nvbench-entropy": Series(partial(nvbench, ["--stopping-criterion", "entropy"]), 10),
    "nvbench": Series(partial(nvbench, []), 1),
    "inductor": Series(partial(python_timer, "inductor"), 30),
    **{
        timer: Series(partial(python_timer, timer), 3)
        for timer in ["do_bench", "do_bench_cudagraph", "do_bench_proton", "flashinfer"]
    },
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
