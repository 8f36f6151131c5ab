"""Fails on an include that points the wrong way or closes a cycle.

Usage: check_layers.py REPOSITORY FOLDER...
"""

import graphlib
import os
import re
import sys
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
SOURCES = {".hpp", ".cpp", ".cuh", ".cu"}
SEARCH_PATH = ["include", "include/bench/compat", "lib", "backends"]
CUDA_HEADER = re.compile(r"cuda|cupti|cub/|cublas|thrust/|nv|driver_types|vector_types")
STANDARD_HEADER = re.compile(r"[a-z_]+")

LIB = ["model", "stats", "contest", "io", "platform", "ranks", "observe", "sample", "policy"]
LIB += ["explain", "case", "plan", "process", "run", "render", "compat", "cli"]
PLATFORM = ["runtime", "timing", "tracing", "sensors", "memory"]
PLUG_INS = ["cold", "hot", "cpu"]
TRACING_BACKENDS = ["graph", "cupti"]

# Besides folders, a layer may use the C++ library, CUDA's headers, and any other outside header.
STANDARD, CUDA, OTHER = "the standard library", "CUDA", "a system or third-party header"


def rules():
    """What the files of each folder may include, besides each other."""
    public = {"include/bench", STANDARD}
    anything_outside = {*public, CUDA, OTHER}
    core = {*anything_outside, "lib/model", "lib/platform", "lib/observe"}
    lib = [f"lib/{name}" for name in LIB]
    platform = [f"backends/cuda/{name}" for name in PLATFORM] + ["backends/cuda"]
    allowed = {
        "include/bench": public,
        "include/bench/mpi.hpp": anything_outside,
        "include/bench/thrust.cuh": anything_outside,
        "include/bench/compat": anything_outside,
        "lib": public,
    }
    allowed |= {name: {*public, OTHER, *lib[:i]} for i, name in enumerate(lib)}
    allowed |= {name: {*core, "lib/stats", *platform[:i]} for i, name in enumerate(platform)}
    allowed |= {f"backends/{name}": public for name in PLUG_INS}
    allowed |= {f"backends/{name}": {*core, *platform} for name in TRACING_BACKENDS}
    allowed["backends"] = {*core, "lib/stats", *(n for n in allowed if n.startswith("backends/"))}
    return allowed


ALLOWED = rules()


def layer_of(file):
    """None for a file in a folder that no rule covers."""
    for name in (file.as_posix(), file.parent.as_posix()):
        if name in ALLOWED:
            return name
    for name in ("include/bench/compat", "include/bench"):
        if file.is_relative_to(name):
            return name
    return None


def resolve(root, file, header):
    """The repository's file that an include names, if any."""
    for folder in [file.parent, *SEARCH_PATH]:
        candidate = Path(os.path.normpath(Path(folder, header)))
        if (root / candidate).is_file():
            return candidate
    return None


def kind_of(outside_header):
    if CUDA_HEADER.match(outside_header):
        return CUDA
    return STANDARD if STANDARD_HEADER.fullmatch(outside_header) else OTHER


def faults(root, folders):
    graph: dict[Path, set[Path]] = {}
    for folder in folders:
        files = sorted(f for f in (root / folder).rglob("*") if f.suffix in SOURCES)
        if not files:
            yield f"{folder}: there are no sources"
        graph |= {file.relative_to(root): set() for file in files}

    for file, included in graph.items():
        layer = layer_of(file)
        if layer is None:
            yield f"{file}: no rule covers its folder"
            continue
        for header in INCLUDE.findall((root / file).read_text()):
            target = resolve(root, file, header)
            used = layer_of(target) if target else kind_of(header)
            if used != layer and used not in ALLOWED[layer]:
                yield f"{file}: includes {header}, but {layer} may not use {used or target}"
            if target:
                included.add(target)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a cycle: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or 0)
