#pragma once

#include <bench/program.hpp>

#include <string_view>

// A hook that the user has defined expands to something other than its own spelling.
#define BENCH_NVBENCH_EXPANDED(...) #__VA_ARGS__
#define BENCH_NVBENCH_REFUSE(...)                                                      \
  static_assert(std::string_view{BENCH_NVBENCH_EXPANDED(__VA_ARGS__)} == #__VA_ARGS__, \
                #__VA_ARGS__ " would never run: use BENCH_DEVICE_SETUP or bench::program")

#define NVBENCH_MAIN                                                       \
  BENCH_NVBENCH_REFUSE(NVBENCH_ENVIRONMENT);                               \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_BODY(argc, argv));                     \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_INITIALIZE(argc, argv));               \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv));    \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv));   \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER(argc, argv)); \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_CUSTOM_ARGS_HANDLER(args));            \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_PARSE(argc, argv));                    \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_PARSE_CUSTOM_PRE(parser, args));       \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_PARSE_CUSTOM_POST(parser));            \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_FINALIZE());                           \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_FINALIZE_CUSTOM_PRE());                \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_FINALIZE_CUSTOM_POST());               \
  BENCH_NVBENCH_REFUSE(NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM);              \
  BENCH_MAIN();
