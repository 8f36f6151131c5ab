# benchctl takes only the parts of the library that need no CUDA.
add_library(benchctl_core STATIC
  commands.cpp compare.cpp compare_output.cpp dashboards.cpp differences.cpp input.cpp judge.cpp
  merge.cpp nvbench_reader.cpp
  $<TARGET_OBJECTS:bench_model> $<TARGET_OBJECTS:bench_io> $<TARGET_OBJECTS:bench_stats>
  $<TARGET_OBJECTS:bench_render>)
target_sources(benchctl_core PRIVATE
  judge_evidence.cpp noise.cpp ab/command.cpp ab/experiment.cpp ab/filter.cpp ab/programs.cpp
  ab/sequential.cpp $<TARGET_OBJECTS:bench_process> $<TARGET_OBJECTS:bench_run>)
bench_use_precompiled_header(benchctl_core)
target_include_directories(benchctl_core PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(benchctl_core PUBLIC bench_internal PRIVATE bench_zlib)

add_executable(benchctl main.cpp)
bench_leave_unoptimised(main.cpp)
set_target_properties(benchctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_compile_definitions(benchctl PRIVATE BENCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(benchctl PRIVATE benchctl_core)

target_sources(benchctl_core PRIVATE history/analysis.cpp history/changes.cpp history/command.cpp
  history/outliers.cpp history/segments.cpp history/timeline.cpp)
target_sources(benchctl_core PRIVATE best/command.cpp best/pool.cpp winning_time.cpp)
add_subdirectory(report)
