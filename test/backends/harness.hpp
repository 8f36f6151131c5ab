#pragma once

#include "handles.hpp"
#include "kernels.hpp"
#include "support/catch.hpp"

#include <bench/bench.hpp>
#include <bench/result.hpp>

#include <functional>
#include <string>

/// Exits with the status that CTest reports as skipped.
[[noreturn]] void skip_test(const std::string& why);
/// Skips without a GPU.
void require_gpu();

/// Runs a benchmark function on the first GPU, and requires its one result to be `ok`.
bench::result measured(const std::string& backend,
                       const std::function<void(bench::state&)>& function,
                       const bench::settings& how = {});

inline double us(const bench::result& r) { return r.time_ns->estimate / 1e3; }

#define EVERY_GPU_BACKEND() GENERATE(as<std::string>{}, "cold", "hot", "cupti", "graph")
