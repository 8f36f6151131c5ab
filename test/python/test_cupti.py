"""Which CUPTI the package loads, with a stand-in for the dynamic loader."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from libbench._frameworks import cupti


@pytest.mark.parametrize(
    ("build", "driver", "installed", "loaded", "expected"),
    [
        (12, 12020, [12], None, 12),
        (12, 13000, [12], None, 12),
        (12, 13000, [13], None, 13),
        (12, 13000, [12, 13], None, 13),
        (12, 13000, [12, 13], 12, 12),
        (12, 12080, [12, 13], None, 12),
        (12, 12080, [13], None, None),
        (12, None, [12], None, 12),
        (13, 13000, [12], None, None),
        (13, 13000, [12, 13], None, 13),
    ],
)
def test_cupti_suits_the_build_the_driver_and_the_process(
    build, driver, installed, loaded, expected, tmp_path, monkeypatch
):
    for major in installed:
        folder = tmp_path / "nvidia" / {12: "cuda_cupti", 13: "cu13"}[major] / "lib"
        folder.mkdir(parents=True)
        (folder / f"libcupti.so.{major}").touch()
    opened = []

    def get_version(reference):
        reference._obj.value = driver

    def load(file, mode=0):
        if file == "libcuda.so.1" and driver:
            return SimpleNamespace(cuDriverGetVersion=get_version)
        if not (file == f"libcupti.so.{loaded}" if mode == os.RTLD_NOLOAD else Path(file).exists()):
            raise OSError(file)
        opened.append(Path(file).name)

    monkeypatch.delenv("BENCH_CUPTI_LIBRARY", raising=False)
    monkeypatch.delitem(sys.modules, "nvidia", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setattr(cupti._core, "cuda_major", build)
    monkeypatch.setattr(cupti.ctypes, "CDLL", load)
    cupti.load_cupti.__wrapped__()
    assert opened == ([f"libcupti.so.{expected}"] if expected else [])
