#!/usr/bin/env bash
# Prints the records that test/platform/classify.cpp reads. It needs a GPU.
# Usage: record_traces.sh BUILD/test/backends/awkward >test/platform/h100-traces.txt
set -euo pipefail

record() { "$1" --backend record --samples 1 -q --filter "^($2)\$"; }

record "$1" 'sync_(stream|device|poll|free|download|upload|thrust|future)|flood|slow_host|plain|fork_join|stray_(unjoined|unforked)|only_(copy|memset)|host_function|own_graph'
BENCH_CUPTI_LIBRARY=none record "$1" 'plain|stray_unjoined|sync_stream'
