"""Times `benchctl history` and `benchctl report` on simulated nightly runs.

Each run holds copies of the first timed result of TEMPLATE, a result file, with 10 to 60 samples
and 0.4% noise. One result in fifty becomes 30% slower at some run.
"""

import argparse
import datetime
import gzip
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path


def write_runs(template: Path, folder: Path, runs: int, results: int, share: float) -> list[Path]:
    doc = json.loads(template.read_bytes())
    model = next(result for result in doc["results"] if result["time_ns"])
    random.seed(1)
    times = [10 ** random.uniform(3.5, 6) for _ in range(results)]
    steps = [random.randrange(runs) if k % 50 == 0 else runs for k in range(results)]
    samples = [[float(f"{random.gauss(ns, ns / 100):.7g}") for _ in range(60)] for ns in times]

    def result(k: int, run: int) -> dict[str, object]:
        ns = times[k] * random.gauss(1, 0.004) * (1.3 if run >= steps[k] else 1)
        scale = ns / model["time_ns"]["estimate"]
        count = random.randint(10, 60)
        return {
            **model,
            "id": f"kernel_{k // 10}/n={1024 << k % 10}/{model['backend']}",
            "benchmark": f"kernel_{k // 10}",
            "axes": {"n": 1024 << k % 10},
            "warnings": [],
            "time_ns": {key: float(f"{x * scale:.7g}") for key, x in model["time_ns"].items()},
            "sample_count": count,
            "samples_ns": samples[k][:count],
            "samples_sm_clock_mhz": [] if model["device"] is None else [1980] * count,
        }

    paths = []
    for run in range(runs):
        day = datetime.date(2025, 1, 1) + datetime.timedelta(run)
        doc["run"].update(started=f"{day}T02:00:00Z", tags={"commit": random.randbytes(4).hex()})
        doc["results"] = [result(k, run) for k in range(results) if random.random() < share]
        paths.append(folder / f"{day}.json.gz")
        paths[-1].write_bytes(gzip.compress(json.dumps(doc, separators=(",", ":")).encode(), 1))
    return paths


def cost_of(*command: str | Path) -> str:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[1]} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchctl", type=Path)
    parser.add_argument("template", type=Path)
    parser.add_argument("--runs", type=int, nargs="+", default=[36, 365, 730])
    parser.add_argument("--results", type=int, default=1000)
    parser.add_argument("--share", type=float, default=1, help="of the results, in each run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        paths = write_runs(args.template, Path(name), max(args.runs), args.results, args.share)
        print("| runs | `history` | `report` |\n|---:|---:|---:|")
        for count in args.runs:
            history = cost_of(args.benchctl, "history", *paths[:count])
            report = cost_of(args.benchctl, "report", *paths[:count], "-o", "-")
            print(f"| {count} | {history} | {report} |", flush=True)


if __name__ == "__main__":
    main()
