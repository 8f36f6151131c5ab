"""Builds the programs that are compared. Needs nvcc, but no GPU."""

import os
import re
import subprocess
import sys
from pathlib import Path

from record import Unavailable

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NVBENCH_SUITE = "nvbench_suite"
WORKLOAD_LIBRARY = "libworkloads.so"


def call(*command: str | Path) -> None:
    print(*command, file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode != 0:
        raise Unavailable(f"{command[0]} failed")


def find_nvbench() -> Path | None:
    """The prefix inside the cuda-bench wheel that matches nvcc."""
    banner = subprocess.run(["nvcc", "--version"], capture_output=True, text=True).stdout
    major = re.findall(r"release (\d+)", banner)
    query = [sys.executable, "-m", "cuda.bench.nvbench", "--prefix", "--cuda-major", *major]
    answer = subprocess.run(query, capture_output=True, text=True)
    return Path(answer.stdout.strip()) if answer.returncode == 0 else None


def build_libbench(folder: Path, arch: str) -> None:
    options = ["CMAKE_BUILD_TYPE=Release", "BENCH_BUILD_TESTS=OFF"]
    options.append("CMAKE_CUDA_ARCHITECTURES=" + arch.removeprefix("sm_"))
    call("cmake", "-S", ROOT, "-B", folder, *(f"-D{option}" for option in options))
    call(
        "cmake", "--build", folder, f"-j{os.cpu_count()}", "--target", "bench_suite", "bench_probes"
    )


def build_peers(work: Path, arch: str, nvbench: Path | None) -> None:
    sources = ROOT / "bench" / "workloads"
    nvcc = ["nvcc", "-std=c++17", "-O3", "-DNDEBUG", f"-arch={arch}", f"-I{sources}"]
    nvcc.append("-Xcompiler=-fPIC")
    workloads = work / "workloads.o"
    call(*nvcc, "-c", sources / "workloads.cu", "-o", workloads)
    call(*nvcc, "-shared", HERE / "c_interface.cu", workloads, "-o", work / WORKLOAD_LIBRARY)

    nvbench = nvbench or find_nvbench()
    if nvbench is None:
        print("nvbench not found: pip install cuda-bench, or --nvbench-prefix", file=sys.stderr)
        return
    library = next(nvbench.resolve().glob("lib*/libnvbench.so"), None)
    if library is None:
        raise Unavailable(f"there is no libnvbench.so under {nvbench}")
    # nvbench needs the driver's libraries, which a machine that only builds may lack.
    link = [f"-L{library.parent}", "-lnvbench", "-Xlinker=--allow-shlib-undefined"]
    link.append(f"-Xlinker=-rpath={library.parent}")
    source = HERE / "nvbench_suite.cu"
    call(*nvcc, f"-I{nvbench / 'include'}", source, workloads, *link, "-o", work / NVBENCH_SUITE)
