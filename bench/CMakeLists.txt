# These count benchctl's mistakes over the tests' simulations.
if(BENCH_BUILD_TESTS)
  foreach(name IN ITEMS gate_rates history_rates)
    add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
    target_compile_definitions(${name} PRIVATE BENCH_TEST_DIR="${PROJECT_SOURCE_DIR}/test")
    target_link_libraries(${name} PRIVATE benchctl_core)
  endforeach()
endif()

# These programs see only the public headers, as a user's do.
function(bench_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE bench_warnings ${arg_LINK})
endfunction()

bench_add_program(bench_suite SOURCES host_suite.cpp LINK bench::main)
if(BENCH_BUILD_TESTS) # It runs the scheduler on the tests' scripted GPU.
  bench_add_program(bench_racing_simulated SOURCES racing_simulated.cpp
    LINK bench_internal bench_test_options bench::bench)
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX GLOBAL)
if(MPI_FOUND)
  bench_add_program(example_all_reduce SOURCES examples/all_reduce.cpp LINK bench::bench MPI::MPI_CXX)
endif()
if(NOT BENCH_WITH_CUDA)
  return()
endif()

add_library(bench_workloads STATIC workloads/workloads.cu)
target_include_directories(bench_workloads PUBLIC workloads)
target_link_libraries(bench_workloads PUBLIC CUDA::cudart_static PRIVATE bench_warnings)

target_sources(bench_suite PRIVATE suite.cpp)
target_link_libraries(bench_suite PRIVATE bench_workloads)

add_library(bench_stages MODULE stages/listener.cpp)
target_link_libraries(bench_stages PRIVATE bench_warnings CUDA::toolkit)

bench_add_program(bench_planted SOURCES planted.cpp LINK bench::bench bench_workloads)
bench_add_program(bench_waiting SOURCES waiting.cu LINK bench::main bench_workloads)
if(TARGET CUDA::cublas)
  bench_add_program(bench_probes SOURCES probes.cpp LINK bench::main bench_workloads CUDA::cublas)
  bench_add_program(bench_limits SOURCES limits/benchmarks.cpp limits/kernels.cu
    LINK bench::main bench_workloads CUDA::cublas)
endif()
if(TARGET CUDA::cublasLt AND TARGET CUDA::cufft)
  bench_add_program(bench_healthy SOURCES healthy.cpp
    LINK bench::main CUDA::cublasLt CUDA::cufft CUDA::cudart_static)
endif()
bench_add_program(bench_racing SOURCES racing.cpp racing_kernels.cu
  LINK bench::bench example_tiled_gemm)
add_subdirectory(examples)
