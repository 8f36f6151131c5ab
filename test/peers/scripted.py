"""Plays a harness, chosen by the name it is run under, from the figures in script.json."""

import json
import sys
from pathlib import Path

program, *args = sys.argv
script = json.loads(Path(program).with_name("script.json").read_text())
CHAINS_S = 2  # chain_2 and chain_6 take a second each, which must not be counted


def values(flag):
    return [args[i + 1] for i, word in enumerate(args) if word == flag]


def libbench():
    (backend,) = values("--backend")
    results = []
    for name in values("-b"):
        us = script[backend].get(name)
        result = {"benchmark": name, "status": "failed", "message": "it broke", "warnings": []}
        result["wall_s"] = 1
        if us is not None:
            result |= {"status": "ok", "message": None, "time_ns": {"estimate": 1e3 * us}}
        results.append(result)
    run = {"wall_s": 0.5 + CHAINS_S + script["seconds"][backend], "cuda_startup_s": 0.5}
    return {"run": run, "devices": [{"name": "Scripted GPU"}], "results": results}


def nvbench():
    assert "--no-batch" in args
    twelve_s = script["seconds"]["entropy" if values("--stopping-criterion") else "nvbench"]
    print(f"seconds chain_2 1\nseconds chain_6 1\nseconds all {twelve_s + CHAINS_S}")
    states = []
    for name, us in script["nvbench"].items():
        data = [{"name": "value", "type": "float64", "value": str(us * 1e-6)}]
        summaries = [{"tag": "nv/cold/time/gpu/mean", "data": data}]
        states.append({"axis_values": [{"value": name}], "summaries": summaries})
    meta = {"version": {"nvbench": {"string": "0.0", "git_sha": "abc"}}}
    return {"meta": meta, "devices": [{"name": "Scripted GPU"}], "benchmarks": [{"states": states}]}


document = nvbench() if program.endswith("nvbench_suite") else libbench()
Path(*values("--json")).write_text(json.dumps(document))
sys.exit(any(result["status"] != "ok" for result in document.get("results", [])))
