#!/usr/bin/env bash
# Prints the records that test/platform/classify.cpp reads. It needs a GPU.
# Usage: record_traces.sh BUILD/test/backends/awkward >test/platform/traces.txt
set -euo pipefail

cases='sync_.*|flood|slow_host|plain|driver_api|fork_join|stray_(all|unjoined|unforked)'
cases+='|on_(legacy|per_thread)|only_(copy|memset)|host_function|like_jax|own_graph'
"$1" --backend record --samples 1 -q --filter "^($cases)\$"
