#pragma once

// `NVBENCH_MAIN`, the hooks that it calls, and the steps that it is made of. Any of them can be
// defined before this header, or undefined and defined again after it.
//
// The hooks around initialising and finalising run only in the process that measures, since they
// tend to take a share of the GPU's memory. Those that edit the arguments also run in the
// supervisor, which must arrive at the same plan.

#include <bench/detail/compat.hpp>
#include <bench/program.hpp>
#include <nvbench/benchmark_base.cuh>
#include <nvbench/option_parser.cuh>

#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace nvbench::detail {

/// For `NVBENCH_MAIN_BODY` to return, after the scope that the run was in has closed.
inline int exit_status = 0;

inline void measure(const option_parser& parser) {
  exit_status = ::bench::detail::compat::measure_here(parser.get_args());
  // A main that is put together from the steps returns 0 whatever happened.
  if (exit_status == 2) std::exit(exit_status);
}

}  // namespace nvbench::detail

// The hooks.
#ifndef NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(argc, argv)
#endif
#ifndef NVBENCH_MAIN_INITIALIZE_CUSTOM_POST
#define NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(argc, argv)
#endif
#ifndef NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER
#define NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER(argc, argv)
#endif
#ifndef NVBENCH_MAIN_CUSTOM_ARGS_HANDLER
#define NVBENCH_MAIN_CUSTOM_ARGS_HANDLER(args)
#endif
#ifndef NVBENCH_MAIN_PARSE_CUSTOM_PRE
#define NVBENCH_MAIN_PARSE_CUSTOM_PRE(parser, args)
#endif
#ifndef NVBENCH_MAIN_PARSE_CUSTOM_POST
#define NVBENCH_MAIN_PARSE_CUSTOM_POST(parser)
#endif
#ifndef NVBENCH_MAIN_FINALIZE_CUSTOM_PRE
#define NVBENCH_MAIN_FINALIZE_CUSTOM_PRE()
#endif
#ifndef NVBENCH_MAIN_FINALIZE_CUSTOM_POST
#define NVBENCH_MAIN_FINALIZE_CUSTOM_POST()
#endif
#ifndef NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM
#define NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM
#endif

// The steps. What a hook of the first declares lives until the matching hook of the last has run.
#ifndef NVBENCH_MAIN_INITIALIZE
#define NVBENCH_MAIN_INITIALIZE(count, words)         \
  {                                                   \
    NVBENCH_MAIN_INITIALIZE_CUSTOM_PRE(count, words); \
    {                                                 \
      NVBENCH_MAIN_INITIALIZE_CUSTOM_POST(count, words)
#endif

#ifndef NVBENCH_MAIN_PARSE
#define NVBENCH_MAIN_PARSE(count, words)                         \
  ::nvbench::option_parser parser;                               \
  NVBENCH_MAIN_CUSTOM_ARGC_ARGV_HANDLER(count, words);           \
  ::std::vector<::std::string> args((words), (words) + (count)); \
  NVBENCH_MAIN_CUSTOM_ARGS_HANDLER(args);                        \
  NVBENCH_MAIN_PARSE_CUSTOM_PRE(parser, args);                   \
  parser.parse(args);                                            \
  NVBENCH_MAIN_PARSE_CUSTOM_POST(parser)
#endif

// Running prints everything, which leaves the steps that print with nothing to do.
#ifndef NVBENCH_MAIN_RUN_BENCHMARKS
#define NVBENCH_MAIN_RUN_BENCHMARKS(parser) ::nvbench::detail::measure(parser)
#endif
#ifndef NVBENCH_MAIN_PRINT_PREAMBLE
#define NVBENCH_MAIN_PRINT_PREAMBLE(parser)
#endif
#ifndef NVBENCH_MAIN_PRINT_EPILOGUE
#define NVBENCH_MAIN_PRINT_EPILOGUE(parser)
#endif
#ifndef NVBENCH_MAIN_PRINT_RESULTS
#define NVBENCH_MAIN_PRINT_RESULTS(parser)
#endif

#ifndef NVBENCH_MAIN_FINALIZE
#define NVBENCH_MAIN_FINALIZE()        \
  NVBENCH_MAIN_FINALIZE_CUSTOM_PRE();  \
  }                                    \
  NVBENCH_MAIN_FINALIZE_CUSTOM_POST(); \
  }                                    \
  static_assert(true)
#endif

#ifndef NVBENCH_MAIN_CATCH_EXCEPTIONS
#define NVBENCH_MAIN_CATCH_EXCEPTIONS                   \
  catch (...) {                                         \
    return ::bench::detail::compat::report_exception(); \
  }
#endif

/// All the steps. It measures in the calling process, which the code before it may have set up.
#ifndef NVBENCH_MAIN_BODY
#define NVBENCH_MAIN_BODY(count, words)  \
  NVBENCH_MAIN_INITIALIZE(count, words); \
  {                                      \
    NVBENCH_MAIN_PARSE(count, words);    \
    NVBENCH_MAIN_PRINT_PREAMBLE(parser); \
    NVBENCH_MAIN_RUN_BENCHMARKS(parser); \
    NVBENCH_MAIN_PRINT_EPILOGUE(parser); \
    NVBENCH_MAIN_PRINT_RESULTS(parser);  \
  }                                      \
  NVBENCH_MAIN_FINALIZE();               \
  return ::nvbench::detail::exit_status;
#endif

// A macro that the user has defined expands to something other than its own spelling.
#define BENCH_NVBENCH_EXPANDED(...) #__VA_ARGS__
#define BENCH_NVBENCH_IS_DEFINED(name) (::std::string_view{BENCH_NVBENCH_EXPANDED(name)} != #name)

// If the hooks themselves ask for `--in-process` or `--profile`, this process measures after all,
// and they run again. So they are first given a copy of the arguments.
#ifndef NVBENCH_MAIN
#define NVBENCH_MAIN                                                                             \
  static_assert(!BENCH_NVBENCH_IS_DEFINED(NVBENCH_ENVIRONMENT),                                  \
                "NVBENCH_ENVIRONMENT would never run: use NVBENCH_MAIN_INITIALIZE_CUSTOM_POST"); \
  int main(int argc, char** argv) try {                                                          \
    if (!::bench::detail::compat::measures_here(                                                 \
            ::std::vector<::std::string>(argv, argv + argc))) {                                  \
      int bench_argc = argc;                                                                     \
      ::std::vector<char*> bench_arguments(argv, argv + argc + 1);                               \
      char** bench_argv = bench_arguments.data();                                                \
      NVBENCH_MAIN_PARSE(bench_argc, bench_argv);                                                \
      if (!::bench::detail::compat::measures_here(parser.get_args())) {                          \
        return ::bench::detail::compat::supervise(parser.get_args());                            \
      }                                                                                          \
    }                                                                                            \
    NVBENCH_MAIN_BODY(argc, argv);                                                               \
  }                                                                                              \
  NVBENCH_MAIN_CATCH_EXCEPTIONS_CUSTOM                                                           \
  NVBENCH_MAIN_CATCH_EXCEPTIONS
#endif
