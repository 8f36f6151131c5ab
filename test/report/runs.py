"""Invented result files that use every part of a report."""

import random
import statistics

GPU = {
    "id": 0,
    "name": "Test GPU",
    "sm_count": 100,
    "memory_bytes": 80 << 30,
    "peak_bytes_per_s": 3e12,
    "peak_fp32_flops_per_s": 60e12,
}
BACKENDS = {"cold": 1.0, "hot": 0.8, "cupti": 0.98, "graph": 0.6}


def timed(benchmark, ns, backend="cold", axes=None, count=40, **more):
    noise = random.Random(f"{benchmark}{ns}")
    samples = [32 * round(noise.gauss(ns, 30 + ns / 300) / 32) for _ in range(count)]
    return {
        "benchmark": benchmark,
        "axes": axes or {},
        "backend": backend,
        "device": 0,
        "status": "ok",
        "gated": True,
        "stop": "precision",
        "time_ns": {
            "estimate": ns,
            "ci_low": ns * 0.996,
            "ci_high": ns * 1.004,
            "median": statistics.median(samples),
            "stddev": statistics.pstdev(samples),
        },
        "samples_ns": samples,
        **more,
    }


def untimed(benchmark, status, message, backend="cold"):
    keys = {"benchmark": benchmark, "backend": backend, "device": 0}
    return {**keys, "status": status, "message": message}


def race(times, **axes):
    """`times` maps variants to times. Those within 1% of the quickest tie with it."""
    quickest = min(times.values())
    results = []
    for name, ns in times.items():
        outcome = "best" if ns == quickest else "tied" if ns < 1.01 * quickest else "beaten"
        result = timed("gemm", ns, axes={**axes, "variant": name}, race={"outcome": outcome})
        if outcome == "beaten":
            result.update(time_ns={"estimate": ns}, samples_ns=[ns])
        results.append(result)
    return results


def document(results, day=1, devices=(GPU,), **run):
    return {
        "format": "libbench",
        "format_version": 1,
        "run": {"complete": True, "started": f"2025-03-{day:02}T09:30:00Z", **run},
        "devices": devices,
        "results": results,
    }


def breakdown(kernels, label):
    """`kernels` maps names to times; they run one after another, 1 µs apart."""
    busy = sum(kernels.values())
    shape = {"grid": [512, 1, 1], "block": [256, 1, 1], "registers": 40, "shared_bytes": 8192}
    timeline, start = [], 0
    for name, ns in kernels.items():
        timeline.append({"name": name, "stream": 7, "start_ns": start, "duration_ns": ns})
        start += ns + 1000
    return {
        "span_ns": start - 1000,
        "busy_ns": busy,
        "idle_ns": start - 1000 - busy,
        "operations": [
            {"name": name, "count": 1, "time_ns": ns, "share": ns / busy, "shape": shape}
            for name, ns in kernels.items()
        ],
        "ranges": [{"name": label, "count": len(kernels), "time_ns": busy}],
        "timeline": timeline,
    }


def varied():
    results = []
    for n in (1 << 20, 1 << 22, 1 << 24, 1 << 26, 1 << 28):
        work = {"items": n, "bytes_read": n, "bytes_written": n}
        for backend, factor in BACKENDS.items():
            ns = 2000 * factor + n / 1400
            results.append(timed("copy", ns, backend, {"n": n}, work=work))
    for steps in (1, 10, 100, 1000):
        work = {"bytes_read": 1 << 24, "flops": steps << 24}
        metrics = [{"name": "error", "value": steps / 8, "unit": "ulp"}]
        ns = 7000 + 320 * steps
        results.append(timed("fma", ns, axes={"steps": steps}, work=work, metrics=metrics))
    for variant, ns in {"naive": 90e3, "tiled": 45e3, "atomic": 120e3}.items():
        results.append(timed("scan", ns, axes={"variant": variant}))
        if variant != "naive":
            ratio = {"estimate": 90e3 / ns, "ci_low": 88e3 / ns, "ci_high": 92e3 / ns}
            results[-1]["speedup"] = {**ratio, "baseline": "naive"}
    kernels = {"histogram<unsigned>": 20e3, "onesweep<unsigned, 8>": 75e3, "scatter": 5e3}
    return [
        *results,
        timed(
            "sort",
            102e3,
            "cupti",
            breakdown=breakdown(kernels, "radix/passes"),
            counters=[{"name": "l2_hit_rate", "value": 61.5, "unit": "%"}],
            warnings=[{"code": "host-sync", "message": "the body calls cudaFree"}],
        ),
        untimed("sort", "unsupported", "cudaFree cannot be captured", "graph"),
        untimed("broken", "failed", "an illegal memory access"),
    ]


def limited():
    """Products in two kinds of arithmetic, and a copy that has a finding."""

    def product(kind, peak, n, share):
        flops = 2 * n**3
        least = flops / peak * 1e9
        return timed(
            "gemm_with_a_long_name",
            least / share,
            axes={"n": n, "kind": kind, "layout": "row_major"},
            work={"bytes_read": 4 * n * n, "flops": flops, "arithmetic": kind},
            limit={"by": "compute", "time_ns": least, "compute_ns": least},
        )

    kernel = "void cub::CUB_300001_SM_900::detail::(anonymous namespace)::Gather<cub::Policy>(int)"
    copy = timed(
        "copy",
        4e6,
        work={"bytes_read": 3 << 30},
        limit={"by": "memory", "time_ns": 1e6, "memory_ns": 1e6},
        findings=[{"code": "uncoalesced", "kernel": kernel, "evidence": "<b>", "remedy": "Mend."}],
    )
    return [product("bf16", 1e15, 1000, 0.5), product("fp32", 5e13, 4000, 0.8), copy]


def many():
    return [
        timed(f"kernel_{k}", 3000 + k + block + 100 * n, backend, {"n": 1 << n, "block": block}, 10)
        for k in range(50)
        for n in range(10)
        for block in (32, 64, 128, 256, 512)
        for backend in BACKENDS
    ]
