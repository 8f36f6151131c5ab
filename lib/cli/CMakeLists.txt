bench_add_part(cli axis_spec.cpp command_line.cpp listing.cpp numbers.cpp options.cpp program.cpp
               selection.cpp)
target_compile_definitions(bench_cli PRIVATE BENCH_VERSION="${PROJECT_VERSION}")
