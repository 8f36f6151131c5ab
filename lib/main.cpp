#include <bench/program.hpp>

BENCH_MAIN();
