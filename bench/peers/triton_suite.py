"""Times workloads with one of Triton's timers, at its defaults. compare.py runs this."""

import argparse
import ctypes
import json
import sys
import time
from pathlib import Path

import torch
import triton
import triton.testing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", choices=["do_bench", "do_bench_cudagraph"])
    parser.add_argument("library", help="the workloads as a shared library")
    parser.add_argument("output", type=Path)
    parser.add_argument("workloads", nargs="+")
    args = parser.parse_args()

    library = ctypes.CDLL(args.library)
    library.workload_error.restype = ctypes.c_char_p
    library.workload_prepare.restype = ctypes.c_bool
    library.workload_call.argtypes = [ctypes.c_void_p]
    library.workload_call.restype = None

    def check(what: str) -> None:
        if error := library.workload_error():
            sys.exit(f"{what}: {error.decode()}")

    # Not counted: the imports, the context, and Triton's driver, which compiles a module.
    torch.cuda.synchronize()
    check("starting CUDA")
    current_stream = triton.runtime.driver.active.get_current_stream
    timer = getattr(triton.testing, args.timer)

    times_us = {}
    started = time.perf_counter()
    for name in args.workloads:
        if not library.workload_prepare(name.encode()):
            sys.exit(f"there is no workload named {name}")
        # The stream is looked up in each call, because the graph timer changes it.
        times_us[name] = 1e3 * timer(lambda: library.workload_call(current_stream(0)))
        check(name)
    measure_s = time.perf_counter() - started

    library.workload_prepare(b"")  # frees the last one while CUDA is still up
    version = f"Triton {triton.__version__}, PyTorch {torch.__version__}"
    args.output.write_text(
        json.dumps({"times_us": times_us, "measure_s": measure_s, "version": version})
    )


if __name__ == "__main__":
    main()
