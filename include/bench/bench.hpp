#pragma once

// Everything needed to write and register a benchmark. Kept cheap to compile: what fewer people
// need (backend.hpp, measure.hpp, mpi.hpp, rotating.hpp, thrust.cuh) is included by name.

#include <bench/benchmark.hpp>
#include <bench/program.hpp>
#include <bench/state.hpp>
#include <bench/types.hpp>
