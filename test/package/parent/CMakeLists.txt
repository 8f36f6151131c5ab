# A project that builds libbench as part of itself: with FetchContent if REPOSITORY is set, else
# with add_subdirectory.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX ${MORE_LANGUAGES})
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Its own copies of libbench's dependencies, which libbench must neither clash with nor use.
function(own_library name alias header)
  file(WRITE ${PROJECT_BINARY_DIR}/${name}/${header} "#error \"the parent's ${name}\"\n")
  add_library(${name} INTERFACE)
  add_library(${alias} ALIAS ${name})
  target_include_directories(${name} INTERFACE ${PROJECT_BINARY_DIR}/${name})
endfunction()
own_library(fmt fmt::fmt fmt/format.h)
own_library(CLI11 CLI11::CLI11 CLI/CLI.hpp)

function(describe_settings out)
  foreach(name IN ITEMS BUILD_TYPE CXX_FLAGS CXX_STANDARD CUDA_STANDARD INSTALL_LIBDIR)
    string(APPEND settings "${name}=${CMAKE_${name}} ")
  endforeach()
  if(MORE_LANGUAGES)
    string(APPEND settings "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  set(${out} "${settings}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(REPOSITORY)
  include(FetchContent)
  # The same folders either way, so that ccache serves the second build from the first.
  FetchContent_Declare(bench GIT_REPOSITORY ${REPOSITORY} GIT_TAG main
    SOURCE_DIR ${PROJECT_SOURCE_DIR}/libbench BINARY_DIR ${PROJECT_BINARY_DIR}/libbench)
  FetchContent_MakeAvailable(bench)
else()
  add_subdirectory(libbench)
endif()
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "libbench changed the parent's settings from\n${before}\nto\n${after}")
endif()
if(BENCH_BUILD_TESTS OR BENCH_BUILD_SUITE OR BENCH_INSTALL)
  message(FATAL_ERROR "libbench's tests, suite or install rules are on in a parent project")
endif()

# Names that are still free afterwards.
own_library(nlohmann_json nlohmann_json::nlohmann_json nlohmann/json.hpp)
add_custom_target(bench)

add_executable(host ../sources/host.cpp ../sources/other_versions.cpp)
target_link_libraries(host PRIVATE bench::main fmt::fmt CLI11::CLI11)
if(MORE_LANGUAGES)
  add_executable(device ../sources/device.cu)
  target_link_libraries(device PRIVATE bench::bench)
endif()

enable_testing()
bench_add_ctest(host ARGS --timeout 0.05)
