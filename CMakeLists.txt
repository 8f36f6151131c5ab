cmake_minimum_required(VERSION 3.25)
project(bench VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Accurate, quick timing of CUDA work")

option(BENCH_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BENCH_BUILD_SUITE "Build the reference workloads and examples" ${PROJECT_IS_TOP_LEVEL})
option(BENCH_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(BENCH_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel" FORCE)
endif()

include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

if(BENCH_BUILD_TESTS)
  enable_testing()
endif()
add_subdirectory(lib)
add_subdirectory(backends)
add_subdirectory(tools)
if(BENCH_BUILD_SUITE)
  add_subdirectory(bench)
endif()
if(BENCH_BUILD_TESTS)
  add_subdirectory(test)
endif()
