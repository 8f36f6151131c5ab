"""Judges what bench_limits measured, and prints the figures behind each verdict.

    bench_limits --filter '^near/' --backend all --json near.json
    bench_limits --filter '^flaw/' --explain --json flaws.json
    python3 check.py near.json flaws.json

The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

Result = dict[str, Any]

# The lowest and the highest share of the limit, by the start of a benchmark's name.
SHARES = {
    "near/copy": (0.8, 1.03),
    "near/gemm": (0.65, 1.0),
    "near/spin": (0.0, 0.03),
    "near/": (0.0, 1.03),
}


def microseconds(ns: float | None) -> str:
    return "-" if ns is None else f"{ns / 1e3:.2f}"


def near_its_limit(result: Result) -> tuple[bool, str]:
    limit = result["limit"]
    if limit is None:
        return False, "no limit"
    low, high = next(v for start, v in SHARES.items() if result["benchmark"].startswith(start))
    parts = "/".join(microseconds(limit[f"{key}_ns"]) for key in ("launch", "memory", "compute"))
    return low <= limit["share"] <= high, f"{limit['share']:.1%} {limit['by']} {parts}"


def has_its_finding(result: Result) -> tuple[bool, str]:
    """A flawed call has its planted flaws first, and a mended one has none of them."""
    planted = set(result["benchmark"].removeprefix("flaw/").split(","))
    found = [finding["code"] for finding in result["findings"]]
    if result["axes"]["kernel"] == "flawed":
        met = set(found[: len(planted)]) == planted
    else:
        met = planted.isdisjoint(found)
    lines = [f"{f['code']} {f['severity']:.2f}: {f['evidence']}" for f in result["findings"]]
    return met, "".join(f"\n       {line}" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    missed = 0
    print("Times are in us. A limit's are launch/memory/compute.")
    for file in parser.parse_args().files:
        for result in json.loads(file.read_bytes())["results"]:
            if result["status"] == "ok":
                judge = near_its_limit if result["id"].startswith("near/") else has_its_finding
                met, figures = judge(result)
                notes = "".join(f" [{warning['code']}]" for warning in result["warnings"])
                text = f"{microseconds(result['time_ns']['estimate'])}{notes} {figures}"
            else:
                met, text = False, result["message"]
            missed += not met
            print("ok  " if met else "MISS", result["id"], text.rstrip())
    print(f"{missed} missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
