# The library's targets, and how this project's own code is compiled. Variables set here last only
# for this directory tree: a parent project's flags are left alone.

foreach(language IN ITEMS CXX CUDA)
  set(CMAKE_${language}_STANDARD 17)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()

set(host_warnings -Wall -Wextra -Wno-missing-field-initializers)
if(BENCH_WERROR)
  list(APPEND host_warnings -Werror)
endif()
list(JOIN host_warnings "," nvcc_host_warnings)

# For code that sees only the public headers: the suite and the examples.
add_library(bench_warnings INTERFACE)
target_compile_options(bench_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_warnings};-Wpedantic;-Wconversion>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${nvcc_host_warnings}>"
  "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<BOOL:${BENCH_WERROR}>>:--Werror=all-warnings>")

# For the library, its tools and their tests.
add_library(bench_internal INTERFACE)
target_include_directories(bench_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(bench_internal INTERFACE bench_warnings bench_dependencies Threads::Threads)

# Many a parent project has a target called "bench" of its own.
set(bench_library libbench)
if(PROJECT_IS_TOP_LEVEL)
  set(bench_library bench)
endif()
add_library(${bench_library} STATIC)
add_library(bench::bench ALIAS ${bench_library})
set_target_properties(${bench_library} PROPERTIES
  OUTPUT_NAME bench EXPORT_NAME bench LINKER_LANGUAGE CXX)
target_include_directories(${bench_library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(${bench_library} PUBLIC
  cxx_std_17 $<$<CUDA_COMPILER_ID:NVIDIA,Clang>:cuda_std_17>)
target_link_libraries(${bench_library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(BENCH_WITH_CUDA)
  # A program must hold one CUDA runtime: the static one, unless it asks for the shared one.
  set(wants_shared "$<STREQUAL:$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,SHARED>")
  target_link_libraries(${bench_library} INTERFACE
    "$<LINK_ONLY:$<IF:${wants_shared},CUDA::cudart,CUDA::cudart_static>>")
endif()

add_library(bench_main STATIC ${PROJECT_SOURCE_DIR}/lib/main.cpp)
add_library(bench::main ALIAS bench_main)
set_target_properties(bench_main PROPERTIES EXPORT_NAME main POSITION_INDEPENDENT_CODE ON)
target_link_libraries(bench_main PUBLIC bench::bench)

add_library(bench_nvbench INTERFACE)
add_library(bench::nvbench ALIAS bench_nvbench)
set_target_properties(bench_nvbench PROPERTIES EXPORT_NAME nvbench)
target_include_directories(bench_nvbench INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/bench/compat>)
target_link_libraries(bench_nvbench INTERFACE bench::bench)
if(BENCH_WITH_CUDA)
  target_link_libraries(bench_nvbench INTERFACE CUDA::toolkit) # its headers, for .cpp files
endif()

# Lowers the optimisation of code whose speed matters less than the time that it takes to compile.
# A build that is not optimised stays as it is.
function(bench_optimise_less target)
  foreach(config IN ITEMS RELEASE RELWITHDEBINFO)
    if(CMAKE_CXX_FLAGS_${config} MATCHES "-O[23]")
      target_compile_options(${target} PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:${config}>>:-O1>)
    endif()
  endforeach()
  get_target_property(precompiled ${target} PRECOMPILE_HEADERS_REUSE_FROM)
  if(precompiled)
    set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM bench_precompiled_less)
  endif()
endfunction()

# A precompiled header serves the targets that see the library's inside. GCC accepts it only under
# the flags that it was made with, so all of them are position-independent, and there is one for
# each level of optimisation.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
foreach(target IN ITEMS bench_precompiled bench_precompiled_less)
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PRIVATE bench_internal)
  target_precompile_headers(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp>")
endforeach()
bench_optimise_less(bench_precompiled_less)

function(bench_use_precompiled_header target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_precompile_headers(${target} REUSE_FROM bench_precompiled)
endfunction()

# For the current folder's files that include CLI11, which is slow to optimise and runs only once.
function(bench_leave_unoptimised)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Tests are not optimised, and share a precompiled header that holds Catch2.
function(bench_use_test_header target)
  target_link_libraries(${target} PRIVATE bench_test_options)
  target_precompile_headers(${target} REUSE_FROM bench_test_precompiled)
endfunction()

# Compiles one part of libbench.a as the object library bench_<name>.
function(bench_add_part name)
  add_library(bench_${name} OBJECT ${ARGN})
  target_link_libraries(bench_${name} PRIVATE bench_internal)
  bench_use_precompiled_header(bench_${name})
  target_sources(${bench_library} PRIVATE $<TARGET_OBJECTS:bench_${name}>)
endfunction()

# Builds test_<name> from Catch2 sources and registers it with CTest. A GPU test exits 77 where
# there is no GPU.
function(bench_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE bench_internal bench_test_support bench::bench)
  bench_use_test_header(test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  if(arg_GPU)
    set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endif()
endfunction()

# bench_add_python_test(<name> <script> [<argument>...]). The script exits 77 to be skipped, and so
# is the test where Python is missing or too old.
function(bench_add_python_test name script)
  if(BENCH_TEST_PYTHON)
    add_test(NAME ${name} COMMAND_EXPAND_LISTS
             COMMAND ${BENCH_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo 'this test needs Python 3.11 or newer' && exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
