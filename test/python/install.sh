#!/usr/bin/env bash
# Usage: install.sh PYTHON SOURCE CMAKE_CACHE
# Builds a wheel without a network, and uses it in a fresh environment outside the checkout.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

# It is not optimised and is for one architecture, which makes it quick to build.
CUDAARCHS=90 "$1" -m pip wheel -q --no-index --no-build-isolation --no-deps "$2" \
  -Ccmake.build-type=None -Ccmake.args=-C"$3"
"$1" -m venv fresh
fresh/bin/pip install -q --no-index ./libbench-*.whl

fresh/bin/python - <<'END'
import importlib.metadata
import importlib.resources

import libbench

assert importlib.metadata.version("libbench") == libbench.__version__
assert all("extra ==" in need for need in importlib.metadata.requires("libbench"))
assert importlib.metadata.entry_points(group="pytest11")["libbench"]
for name in ("py.typed", "_core.pyi"):
    assert importlib.resources.files("libbench").joinpath(name).is_file(), name
END

cat >script.py <<'END'
import libbench

libbench.benchmark(name="adding", cpu=True)(lambda s: s.measure(lambda: sum(range(10))))
libbench.main()
END
fresh/bin/python script.py --timeout 0.05 --json results.json
fresh/bin/benchctl compare results.json results.json --md - | grep adding
if readelf -d fresh/lib/*/site-packages/libbench/_core*.so | grep -i 'NEEDED.*libcu'; then
  echo "the module must not need a CUDA library" >&2
  exit 1
fi
