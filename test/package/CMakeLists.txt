# Each test is a function of consume.sh, which builds a small program outside the checkout.

# What this build found, for the CMake projects that the tests configure.
set(inherited CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_PREFIX_PATH BENCH_WITH_CUDA)
if(BENCH_WITH_CUDA)
  set(CUDAToolkit_ROOT "${CUDAToolkit_BIN_DIR}/..")
  list(APPEND inherited CUDAToolkit_ROOT CMAKE_CUDA_COMPILER CMAKE_CUDA_HOST_COMPILER
                        CMAKE_CUDA_COMPILER_LAUNCHER BENCH_CUPTI_INCLUDE_DIR BENCH_CUPTI_LIBRARY)
endif()
foreach(download IN ITEMS BENCH_FMT BENCH_NLOHMANN_JSON BENCH_CLI11 BENCH_BOOST BENCH_ZLIB)
  FetchContent_GetProperties(${download} SOURCE_DIR FETCHCONTENT_SOURCE_DIR_${download})
  list(APPEND inherited FETCHCONTENT_SOURCE_DIR_${download})
endforeach()
set(cache "set(BENCH_CHART_JS OFF CACHE STRING \"\")\n") # no report is made, so never download it
foreach(name IN LISTS inherited)
  if(NOT "${${name}}" STREQUAL "")
    string(APPEND cache "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endif()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/inherited.cmake "${cache}")

string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
set(environment
  "CMAKE_GENERATOR=${generator}" "CXX=${CMAKE_CXX_COMPILER}" "CONFIG=$<CONFIG>"
  "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}" "LIBDIR=${CMAKE_INSTALL_LIBDIR}"
  "INHERITED=${CMAKE_CURRENT_BINARY_DIR}/inherited.cmake"
  "FMT_HEADERS=${fmt_headers}" "JSON_HEADERS=${nlohmann_json_headers}"
  "NVCC=$<$<BOOL:${BENCH_WITH_CUDA}>:${CMAKE_CUDA_COMPILER}>")

set(tests subdirectory fetch_content)
if(BENCH_WITH_CUDA)
  list(APPEND tests architectures)
endif()
if(BENCH_INSTALL)
  list(APPEND tests find_package ctest_function pkg_config gcc clang gc_sections own_libraries
                    no_benchmarks archive deb)
  if(BENCH_WITH_CUDA)
    list(APPEND tests nvcc_line)
  endif()
endif()

foreach(test IN LISTS tests)
  add_test(NAME package.${test} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${test})
  set_tests_properties(package.${test} PROPERTIES
    LABELS package SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${cmake_folder}")
endforeach()

set_tests_properties(package.subdirectory PROPERTIES COST 100)
set_tests_properties(package.fetch_content PROPERTIES DEPENDS package.subdirectory)
if("nvcc_line" IN_LIST tests)
  set_tests_properties(package.nvcc_line PROPERTIES RESOURCE_LOCK gpu)
endif()

# Never built; it puts the consumers' sources in compile_commands.json, for clang-tidy.
add_library(package_sources OBJECT EXCLUDE_FROM_ALL
  sources/host.cpp sources/other_versions.cpp sources/own_libraries.cpp sources/visible.cpp)
target_link_libraries(package_sources PRIVATE bench::bench)
target_include_directories(package_sources SYSTEM PRIVATE ${fmt_headers} ${nlohmann_json_headers})
